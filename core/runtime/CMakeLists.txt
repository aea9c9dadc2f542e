granary_module(
  HEADERS error.hpp index.hpp measurement.hpp views.hpp
  HOST context.cpp host_threads.cpp memory.cpp pacer.cpp placement.cpp ranks.cpp session.cpp topology.cpp tuning.cpp
  KERNELS blas.cpp device.cpp local_fft.cpp profiler.cpp tensor_cores.cpp)

configure_file(detail/build.hpp.in build.hpp @ONLY)
set_source_files_properties(detail/device.cpp TARGET_DIRECTORY granary_core PROPERTIES INCLUDE_DIRECTORIES
                                                                                       ${PROJECT_BINARY_DIR})
set_source_files_properties(detail/local_fft.cpp TARGET_DIRECTORY granary_core
                            PROPERTIES INCLUDE_DIRECTORIES "${granary_fft_includes}" COMPILE_DEFINITIONS "${granary_fft_definitions}")
