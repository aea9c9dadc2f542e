# What granary's own targets are compiled with. None of it reaches a project that links them.

# granary_options: for all code. Headers of the internals are included by their path from the root.
add_library(granary_options INTERFACE)
target_include_directories(granary_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(granary_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers)
if(GRANARY_ENABLE_WERROR)
  target_compile_options(granary_options INTERFACE -Werror)
endif()
if(GRANARY_ENABLE_SANITIZERS)
  if(NOT granary_backend MATCHES "OpenMP|Serial")
    message(FATAL_ERROR "The sanitizers work on CPU builds only, but this Kokkos runs on ${granary_backend}.")
  endif()
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(granary_options INTERFACE ${sanitize} -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  target_link_options(granary_options INTERFACE ${sanitize})
endif()

# granary_host_options: for code without kernels, which hipcc would otherwise compile for the GPU as well.
add_library(granary_host_options INTERFACE)
target_link_libraries(granary_host_options INTERFACE granary_options)
if(granary_backend STREQUAL HIP)
  target_compile_options(granary_host_options INTERFACE "SHELL:-x c++")
endif()

# granary_kernel_options: for code with kernels, the peers' included.
add_library(granary_kernel_options INTERFACE)
target_link_libraries(granary_kernel_options INTERFACE granary_options Random123::Random123)
if(granary_backend MATCHES "OpenMP|Serial")
  target_compile_options(granary_kernel_options INTERFACE -fno-math-errno -fno-trapping-math)
  if(GRANARY_ENABLE_NATIVE)
    target_compile_options(granary_kernel_options INTERFACE $<IF:$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>,-march=native,-mcpu=native>)
  endif()
  if(GRANARY_HAVE_LIBMVEC)
    target_compile_definitions(granary_kernel_options INTERFACE GRANARY_HAVE_LIBMVEC)
  endif()
endif()

# Keeps products and sums apart, for code whose bits must not depend on how it was inlined.
if(granary_backend STREQUAL CUDA AND Kokkos_CXX_COMPILER_ID STREQUAL NVIDIA)
  set(granary_no_contraction --fmad=false)
else()
  set(granary_no_contraction -ffp-contract=off)
endif()
