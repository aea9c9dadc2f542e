granary_sources(
  granary_app fits
  answer.cpp bin_table.cpp bins.cpp cfg_fit.cpp charts.cpp command.cpp converter.cpp outputs.cpp presenter.cpp)
configure_file(from_root.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/granary-from-root COPYONLY)
