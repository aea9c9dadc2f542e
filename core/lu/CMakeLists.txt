granary_module(
  HEADERS lu.hpp
  HOST system.cpp
  KERNELS driver.cpp factorizer.cpp generated.cpp permute.cpp strip.cpp triangular.cpp)
