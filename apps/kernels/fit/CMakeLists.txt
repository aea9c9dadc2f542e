granary_sources(
  granary_app fits
  answer.cpp charts.cpp command.cpp msr_fits.cpp parameter_flags.cpp presenter.cpp row_fits.cpp spectrum.cpp
  warnings.cpp)
