granary_module(
  SOURCES detail/raw_counts.cpp detail/remarks.cpp host/assumptions.cpp host/commands.cpp host/run_model.cpp
          host/setup.cpp host/spectrum.cpp host/theory.cpp)
