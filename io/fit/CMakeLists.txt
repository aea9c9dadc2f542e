granary_sources(granary_io common fit_file.cpp fit_output.cpp)
