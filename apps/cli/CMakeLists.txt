granary_sources(granary_app cli flag.cpp manual.cpp parser.cpp shell.cpp)
