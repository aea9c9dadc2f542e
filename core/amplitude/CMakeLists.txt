granary_module(
  HEADERS amplitude.hpp amplitude_model.hpp
  SOURCES detail/arguments.cpp detail/benchmark.cpp detail/check.cpp detail/likelihood.cpp detail/plan.cpp
          detail/program.cpp detail/projections.cpp detail/starts.cpp detail/yields.cpp host/driver.cpp
  KERNELS detail/dalitz.cpp detail/events.cpp detail/pass.cpp detail/shape.cpp)
