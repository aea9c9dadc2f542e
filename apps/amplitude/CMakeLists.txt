target_sources(granary_app PRIVATE ../commands/amplitude.cpp answer.cpp outputs.cpp)
configure_file(from_root.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/granary-from-root COPYONLY)
