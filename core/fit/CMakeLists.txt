granary_module(
  HEADERS constraint.hpp fit.hpp statistic.hpp
  SOURCES detail/definitions.cpp detail/graph.cpp detail/parser.cpp detail/program.cpp detail/relaxation_functions.cpp
          detail/rows/check.cpp detail/selection.cpp host/formula.cpp host/function.cpp host/parameter_map.cpp
          host/problem.cpp host/quadrature.cpp host/user_functions.cpp
  KERNELS detail/benchmarks.cpp detail/kubo_toyabe/tables.cpp detail/data_pass.cpp detail/objective.cpp
          detail/rows/on_host.cpp host/device_points.cpp host/driver.cpp host/rows.cpp host/survey.cpp)
