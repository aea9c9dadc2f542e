granary_sources(granary_app kernels answer.cpp charts.cpp command.cpp presenter.cpp steps.cpp verdict.cpp)
