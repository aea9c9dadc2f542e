granary_module(
  HEADERS lu.hpp
  SOURCES detail/refinement.cpp host/system.cpp
  KERNELS detail/factorizer.cpp detail/generated.cpp detail/mixed.cpp detail/mixed_factors.cpp detail/permute.cpp detail/strip.cpp
          detail/triangular.cpp host/driver.cpp)
