granary_sources(granary_io common columns.cpp mapped_file.cpp text.cpp)
