granary_module(
  HEADERS jacobi.hpp
  SOURCES host/domain.cpp
  EXACT_KERNELS detail/fused_2d.cpp detail/fused_3d.cpp detail/relaxation.cpp detail/single.cpp detail/verify.cpp
                host/driver.cpp)
