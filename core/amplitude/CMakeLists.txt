granary_module(
  HEADERS amplitude.hpp amplitude_model.hpp
  SOURCES detail/arguments.cpp detail/benchmark.cpp detail/check.cpp detail/dense.cpp detail/formula.cpp
          detail/formula_functions.cpp detail/formula_program.cpp detail/graph.cpp detail/likelihood.cpp
          detail/likelihood_fit.cpp detail/linear_likelihood.cpp detail/penalties.cpp detail/phases.cpp detail/plan.cpp
          detail/program.cpp detail/projections.cpp detail/refits.cpp detail/spin.cpp detail/starts.cpp
          detail/stream.cpp detail/symbol.cpp detail/yields.cpp host/driver.cpp host/model.cpp host/resampling.cpp
          host/results.cpp host/source.cpp
  KERNELS detail/bound_factor.cpp detail/dalitz.cpp detail/event_pass.cpp detail/events.cpp detail/linear_pass.cpp)
