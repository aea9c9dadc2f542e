granary_sources(
  granary_app fits
  answer.cpp charts.cpp command.cpp formula_fits.cpp fourier.cpp fourier_chart.cpp given_points.cpp msr_fit.cpp msr_scan.cpp
  parameter_flags.cpp presenter.cpp products.cpp row_fits.cpp run_series.cpp scan_charts.cpp series_table.cpp spectrum.cpp
  warnings.cpp)
