granary_sources(granary_app fit model_chart.cpp parameters.cpp)
