# A library, so that the tests reach the program's parts.
add_library(granary_app STATIC)
granary_sources(granary_app kernels commands.cpp)
foreach(folder cli text job study report suite)
  add_subdirectory(${folder})
endforeach()
foreach(kernel stream nbody jacobi poisson fit lu fft wilson amplitude pingpong minimize check)
  add_subdirectory(kernels/${kernel})
endforeach()
target_link_libraries(
  granary_app
  PUBLIC granary_io granary_headers granary_host_options fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11)
# Flags, tables and charts gain nothing from the optimiser's slowest passes.
target_compile_options(granary_app PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-O1>)

# Runs at every build, but touches its header only when the commit has changed.
set(version_header ${CMAKE_CURRENT_BINARY_DIR}/version.hpp)
add_custom_target(
  granary_version
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version_header} -P
          ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake
  BYPRODUCTS ${version_header}
  COMMENT "Checking the commit")
add_dependencies(granary_app granary_version)
target_include_directories(granary_app PRIVATE ${PROJECT_BINARY_DIR})

add_executable(granary main.cpp)
target_link_libraries(granary PRIVATE granary_app)

if(GRANARY_ENABLE_PYTHON)
  add_subdirectory(python)
endif()
