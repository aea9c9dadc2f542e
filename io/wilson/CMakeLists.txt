granary_sources(granary_io wilson chroma_input.cpp chroma_output.cpp chroma_parameters.cpp gauge_file.cpp
                lime.cpp nersc.cpp xml.cpp)
