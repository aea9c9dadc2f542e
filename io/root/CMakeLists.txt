granary_sources(granary_io musr histogram.cpp records.cpp)
