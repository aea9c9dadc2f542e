granary_sources(granary_io common columns.cpp text.cpp)
