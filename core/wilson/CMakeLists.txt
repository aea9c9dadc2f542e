granary_module(
  HEADERS wilson.hpp wilson_settings.hpp
  HOST partition.cpp traversal.cpp
  KERNELS driver.cpp dslash_f32.cpp dslash_f64.cpp gauge.cpp library.cpp quarks.cpp solver.cpp)
