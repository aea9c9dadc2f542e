granary_module(
  SOURCES detail/aliasing.cpp detail/raw_counts.cpp detail/remarks.cpp host/assumptions.cpp host/asymmetry.cpp
          host/commands.cpp host/fourier.cpp host/run_model.cpp host/series.cpp host/setup.cpp host/spectrum.cpp
          host/theory.cpp)
