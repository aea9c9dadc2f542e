find_package(GTest 1.11 REQUIRED CONFIG)

# Tests that include Kokkos go through its compiler; all others through the host's.
file(GLOB_RECURSE host_tests CONFIGURE_DEPENDS *_test.cpp)
set(kernel_tests ${host_tests})
set(with_kokkos "/(amplitude|fft|fit|grid_lu|instance|jacobi|lu|mixed|nbody|pingpong|poisson|profiling|stream|wilson)_test")
list(FILTER kernel_tests INCLUDE REGEX ${with_kokkos})
list(FILTER host_tests EXCLUDE REGEX ${with_kokkos})

add_library(granary_kernel_tests OBJECT ${kernel_tests})
target_link_libraries(granary_kernel_tests PRIVATE granary::core granary_kernel_options GTest::gmock)

add_executable(granary-tests main.cpp core/wilson/wilson_support.cpp ${host_tests} $<TARGET_OBJECTS:granary_kernel_tests>)
target_link_libraries(granary-tests PRIVATE granary_app GTest::gmock)
set_source_files_properties(core/wilson/wilson_support.cpp io/damage_test.cpp
                            PROPERTIES COMPILE_DEFINITIONS GRANARY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(faults)
add_dependencies(granary-tests granary-faults)
set_source_files_properties(core/runtime/telemetry_test.cpp
                            PROPERTIES COMPILE_DEFINITIONS GRANARY_FAULTS="${CMAKE_CURRENT_BINARY_DIR}/faults")

# Open MPI refuses root, and more ranks than cores, unless told; other MPIs ignore these.
set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1)
if(GRANARY_ENABLE_SANITIZERS)
  # MPI libraries leak by design, from plug-ins that are gone by the time that a suppression could name them.
  list(APPEND environment ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 GRANARY_SANITIZED=1)
endif()

function(granary_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

granary_test(library granary-tests --gtest_filter=-Mpi* --gtest_brief=1)
foreach(ranks 1 2 3 4)
  granary_test(library-on-${ranks}-ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
               $<TARGET_FILE:granary-tests> --gtest_filter=Mpi* --gtest_brief=1)
endforeach()

# The program is tested as users meet it, with files that h5py writes and reads.
function(granary_has_test_modules result python)
  execute_process(COMMAND ${python} -c "import h5py, pytest" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(GRANARY_PYTHON python3 VALIDATOR granary_has_test_modules DOC "A Python with h5py and pytest")
if(NOT GRANARY_PYTHON)
  message(WARNING "No python3 with h5py and pytest was found, so the tests in tests/program will not run.")
  return()
endif()
list(APPEND environment GRANARY=$<TARGET_FILE:granary> GRANARY_MPIEXEC=${MPIEXEC_EXECUTABLE}
     GRANARY_FAULTS=${CMAKE_CURRENT_BINARY_DIR}/faults)
file(GLOB scripts CONFIGURE_DEPENDS program/test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/test_(.*)\\.py" "program-\\1" name ${script})
  granary_test(${name} ${GRANARY_PYTHON} -B -m pytest -q ${script})
  # All of a script's tests were skipped, as those on reference data are where that is absent.
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()

if(GRANARY_ENABLE_PYTHON)
  list(APPEND environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  granary_test(python ${granary_module_python} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
endif()
