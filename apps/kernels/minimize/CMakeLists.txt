granary_sources(granary_app fits correlations.cpp model_chart.cpp parameters.cpp)
