granary_module(
  HEADERS lu.hpp
  HOST refinement.cpp system.cpp
  KERNELS driver.cpp factorizer.cpp generated.cpp mixed.cpp permute.cpp strip.cpp triangular.cpp)
