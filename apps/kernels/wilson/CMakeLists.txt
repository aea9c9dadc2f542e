granary_sources(granary_app wilson answer.cpp charts.cpp command.cpp presenter.cpp)
