granary_module(
  HEADERS jacobi.hpp
  HOST domain.cpp
  KERNELS driver.cpp fused_2d.cpp fused_3d.cpp relaxation.cpp single.cpp verify.cpp)

set_source_files_properties(detail/fused_2d.cpp detail/fused_3d.cpp detail/relaxation.cpp detail/single.cpp detail/verify.cpp
                            TARGET_DIRECTORY granary_core PROPERTIES COMPILE_OPTIONS ${granary_no_contraction})
