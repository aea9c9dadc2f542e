find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)
set(granary_module_python ${Python_EXECUTABLE} CACHE INTERNAL "The Python that the module is for")

set(package ${PROJECT_BINARY_DIR}/python/granary)
pybind11_add_module(granary_python MODULE NO_EXTRAS)
granary_sources(granary_python python arrays.cpp engine.cpp formulas.cpp module.cpp records.cpp)
set_target_properties(granary_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                                                INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_options(granary_python PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
target_link_libraries(granary_python PRIVATE granary_app)
# Another module of the same process may have a Kokkos of its own.
target_link_options(granary_python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB scripts CONFIGURE_DEPENDS granary/*.py granary/*.pyi granary/py.typed)
add_custom_command(
  OUTPUT copied
  COMMAND ${CMAKE_COMMAND} -E copy ${scripts} ${package}
  COMMAND ${CMAKE_COMMAND} -E touch copied
  DEPENDS ${scripts}
  COMMENT "Copying the Python package"
  VERBATIM)
add_custom_target(granary_python_package ALL DEPENDS copied)
add_dependencies(granary_python_package granary_python)

if(Python_SITEARCH MATCHES "dist-packages$")
  set(usual_folder lib/python3/dist-packages)
else()
  set(usual_folder lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
endif()
set(GRANARY_PYTHON_INSTALL_DIR ${usual_folder} CACHE STRING "Where the Python package is installed, within the prefix")
install(TARGETS granary_python DESTINATION ${GRANARY_PYTHON_INSTALL_DIR}/granary COMPONENT python)
install(FILES ${scripts} DESTINATION ${GRANARY_PYTHON_INSTALL_DIR}/granary COMPONENT python)
