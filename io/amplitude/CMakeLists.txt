granary_sources(
  granary_io amplitude
  cfg_file.cpp cfg_lines.cpp cfg_model.cpp event_file.cpp integrals_file.cpp result_files.cpp)
