granary_sources(granary_io common given_arrays.cpp)
