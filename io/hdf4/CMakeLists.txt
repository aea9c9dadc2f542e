granary_sources(granary_io hdf4 hdf4.cpp)
