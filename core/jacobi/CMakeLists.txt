granary_module(
  HEADERS jacobi.hpp
  SOURCES host/domain.cpp
  KERNELS detail/fused_2d.cpp detail/fused_3d.cpp detail/relaxation.cpp detail/single.cpp detail/verify.cpp
          host/driver.cpp)

set_source_files_properties(detail/fused_2d.cpp detail/fused_3d.cpp detail/relaxation.cpp detail/single.cpp detail/verify.cpp
                            TARGET_DIRECTORY granary_core PROPERTIES COMPILE_OPTIONS ${granary_no_contraction})
