granary_sources(granary_io musr records.cpp)
