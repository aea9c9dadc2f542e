granary_sources(granary_io fit fit_file.cpp fit_output.cpp function_file.cpp point_choice.cpp spe.cpp spectrum_files.cpp)
