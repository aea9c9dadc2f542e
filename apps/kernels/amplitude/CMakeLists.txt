granary_sources(granary_app fits answer.cpp charts.cpp command.cpp outputs.cpp presenter.cpp)
configure_file(from_root.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/granary-from-root COPYONLY)
