granary_sources(
  granary_io musr
  data_formats.cpp msr_commands.cpp msr_display.cpp msr_file.cpp msr_fourier.cpp msr_lines.cpp msr_runs.cpp
  msr_template.cpp msr_unused.cpp msr_writer.cpp mud.cpp musr_root.cpp nexus.cpp psi.cpp spectra.cpp text_data.cpp)
