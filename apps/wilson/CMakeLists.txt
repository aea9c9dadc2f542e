target_sources(granary_app PRIVATE ../commands/wilson.cpp answer.cpp)
