granary_module(
  HEADERS amplitude.hpp amplitude_model.hpp
  SOURCES detail/arguments.cpp detail/benchmark.cpp detail/check.cpp detail/likelihood.cpp detail/phases.cpp
          detail/plan.cpp detail/program.cpp detail/projections.cpp detail/starts.cpp detail/yields.cpp host/driver.cpp
          host/model.cpp host/results.cpp host/source.cpp
  KERNELS detail/bound_factor.cpp detail/dalitz.cpp detail/event_pass.cpp detail/events.cpp)
