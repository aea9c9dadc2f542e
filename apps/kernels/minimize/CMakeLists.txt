granary_sources(granary_app fits model_chart.cpp parameters.cpp)
