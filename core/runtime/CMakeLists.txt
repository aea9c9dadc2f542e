granary_module(
  HEADERS error.hpp index.hpp measurement.hpp views.hpp
  HOST context.cpp host_threads.cpp memory.cpp placement.cpp ranks.cpp session.cpp topology.cpp tuning.cpp
  KERNELS blas.cpp device.cpp tensor_cores.cpp)

configure_file(detail/build.hpp.in build.hpp @ONLY)
set_source_files_properties(detail/device.cpp TARGET_DIRECTORY granary_core PROPERTIES INCLUDE_DIRECTORIES
                                                                                       ${PROJECT_BINARY_DIR})
