# cmake --install, the package for find_package(granary), and CPack.

# The program holds granary's own code, so it can be moved. Libraries outside the system's folders are found where they were.
set_target_properties(granary PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS granary)
install(PROGRAMS apps/kernels/amplitude/from_root.py TYPE BIN RENAME granary-from-root)
install(TARGETS granary_core granary_io EXPORT granary FILE_SET HEADERS)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/granary)

# The program writes its own manual. A login node has no NVIDIA driver, so the toolkit's stub stands in for the loader.
set(run_granary $<TARGET_FILE:granary>)
if(granary_backend STREQUAL CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(stubs ${PROJECT_BINARY_DIR}/driver-stub)
  file(MAKE_DIRECTORY ${stubs})
  file(CREATE_LINK ${CUDA_cuda_driver_LIBRARY} ${stubs}/libcuda.so.1 SYMBOLIC)
  set(run_granary ${CMAKE_COMMAND} -E env --modify LD_LIBRARY_PATH=path_list_append:${stubs} ${run_granary})
endif()
set(manual ${PROJECT_BINARY_DIR}/granary.1)
set(completion ${PROJECT_BINARY_DIR}/granary.bash)
add_custom_command(
  OUTPUT ${manual} ${completion}
  COMMAND ${CMAKE_COMMAND} "-DRUN=${run_granary}" -DMANUAL=${manual} -DCOMPLETION=${completion} -P
          ${PROJECT_SOURCE_DIR}/cmake/WriteManual.cmake
  DEPENDS granary cmake/WriteManual.cmake
  COMMENT "Writing the manual page and the completion script"
  VERBATIM)
add_custom_target(granary_manual ALL DEPENDS ${manual} ${completion})
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME granary OPTIONAL)

# FindHDF5 gives files, or targets where HDF5 brings its own CMake package.
foreach(library ${HDF5_C_LIBRARIES})
  if(TARGET ${library})
    get_target_property(library ${library} LOCATION)
  endif()
  list(APPEND granary_hdf5_libraries ${library})
endforeach()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/granary)
configure_package_config_file(cmake/granaryConfig.cmake.in granaryConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(granaryConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT granary NAMESPACE granary:: FILE granaryTargets.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/granaryConfig.cmake ${PROJECT_BINARY_DIR}/granaryConfigVersion.cmake
              cmake/FindHwloc.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The granary authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS python3-h5py) # for granary-from-root
if(GRANARY_ENABLE_PYTHON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-numpy, python3-matplotlib")
endif()
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${stubs})
if(MPI_CXX_LIBRARIES MATCHES openmpi)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin) # without its helpers and settings, Open MPI does not start
endif()
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME granary-${PROJECT_VERSION})
string(REGEX REPLACE "([][+.*()^$?|])" "\\\\\\1" root "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${root}/(build[^/]*|spack-build[^/]*|results\\.h5|CMakeUserPresets\\.json)(/|$)"
                              "^${root}/(.*/)?(\\.[^/]*|__pycache__)/" "^${root}/\\.git$")
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/StampCommit.cmake)
set(CPACK_GRANARY_SOURCE_DIR ${PROJECT_SOURCE_DIR})
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
