# Each module lists its files with granary_module: the HEADERS that are installed, the KERNELS that include Kokkos, and
# the other SOURCES, which go to the host compiler even in a GPU build.
add_library(granary_core STATIC)
add_library(granary::core ALIAS granary_core)
add_library(granary_core_host OBJECT)
# The public headers' folders, without Kokkos's compiler flags.
add_library(granary_headers INTERFACE)

function(granary_module)
  cmake_parse_arguments(PARSE_ARGV 0 module "" "" "HEADERS;SOURCES;KERNELS")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  list(TRANSFORM module_HEADERS PREPEND include/granary/)
  if(module_HEADERS)
    target_sources(granary_core PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${module_HEADERS})
    target_include_directories(granary_headers INTERFACE include)
  endif()
  if(module_SOURCES)
    granary_sources(granary_core_host ${name} ${module_SOURCES})
  endif()
  if(module_KERNELS)
    granary_kernel_sources(granary_core ${name} ${module_KERNELS})
  endif()
endfunction()

foreach(module runtime halo minimize ceilings stream nbody jacobi fit musr lu fft wilson amplitude pingpong)
  add_subdirectory(${module})
endforeach()

target_link_libraries(granary_headers INTERFACE MPI::MPI_CXX)
target_link_libraries(granary_core_host PRIVATE granary_headers granary_host_options fmt::fmt Hwloc::hwloc)
target_sources(granary_core PRIVATE $<TARGET_OBJECTS:granary_core_host>)
target_compile_features(granary_core PUBLIC cxx_std_20)
target_link_libraries(
  granary_core
  PUBLIC Kokkos::kokkos MPI::MPI_CXX
  PRIVATE Kokkos::kokkoskernels fmt::fmt Hwloc::hwloc Threads::Threads ${CMAKE_DL_LIBS} $<$<BOOL:${GRANARY_HAVE_LIBMVEC}>:mvec>
          $<BUILD_INTERFACE:granary_kernel_options> ${granary_fft_libraries})
set_target_properties(granary_core PROPERTIES EXPORT_NAME core)
