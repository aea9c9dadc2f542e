granary_sources(granary_io common attributes.cpp datasets.cpp hdf5.cpp isolated.cpp)
