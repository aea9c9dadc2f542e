granary_module(
  HEADERS fit.hpp statistic.hpp
  SOURCES detail/definitions.cpp detail/graph.cpp detail/parser.cpp detail/program.cpp detail/relaxation_functions.cpp
          detail/rows/check.cpp host/formula.cpp host/parameter_map.cpp host/problem.cpp
  KERNELS detail/benchmarks.cpp detail/kubo_toyabe/tables.cpp detail/data_pass.cpp detail/objective.cpp
          detail/rows/on_host.cpp host/driver.cpp host/rows.cpp)
