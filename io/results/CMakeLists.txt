granary_sources(granary_io common field_file.cpp output_file.cpp results.cpp tuning_cache.cpp)
