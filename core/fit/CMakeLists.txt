granary_module(
  HEADERS fit.hpp statistic.hpp
  HOST formula.cpp graph.cpp parameter_map.cpp parser.cpp problem.cpp program.cpp
  KERNELS driver.cpp muon_benchmark.cpp objective.cpp pass.cpp)
