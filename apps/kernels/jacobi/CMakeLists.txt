granary_sources(granary_app kernels charts.cpp command.cpp presenter.cpp)
