granary_sources(
  granary_io common
  checksums.cpp field_file.cpp input_file.cpp leftovers.cpp older_file.cpp output_file.cpp results.cpp tuning_cache.cpp)
