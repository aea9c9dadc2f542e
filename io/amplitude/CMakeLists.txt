granary_sources(
  granary_io amplitude
  cfg_factors.cpp cfg_file.cpp cfg_lines.cpp cfg_model.cpp cfg_syntax.cpp data_readers.cpp event_file.cpp
  integrals_file.cpp read_ahead.cpp result_files.cpp stored_events.cpp)
