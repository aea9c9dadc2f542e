granary_sources(granary_app kernels command.cpp)
