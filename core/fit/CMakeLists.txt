granary_module(
  HEADERS fit.hpp statistic.hpp
  HOST definitions.cpp formula.cpp graph.cpp parameter_map.cpp parser.cpp problem.cpp program.cpp theory.cpp
       musr/commands.cpp musr/raw_counts.cpp musr/remarks.cpp musr/run_model.cpp musr/spectrum.cpp rows/check.cpp
  KERNELS benchmarks.cpp driver.cpp objective.cpp pass.cpp kubo_toyabe/tables.cpp rows/driver.cpp)
