granary_sources(granary_app kernels answer.cpp command.cpp presenter.cpp)
