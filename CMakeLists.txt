cmake_minimum_required(VERSION 3.25)
project(
  granary
  VERSION 0.1.0
  DESCRIPTION "Verified benchmarks and solvers for CPUs and GPUs from one Kokkos source"
  LANGUAGES C CXX)

option(GRANARY_ENABLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GRANARY_ENABLE_PEERS "Build the native programs that granary is timed against" OFF)
option(GRANARY_ENABLE_FFTW "Use FFTW where there is no vendor's FFT; the GPL then covers the binary" ON)
option(GRANARY_ENABLE_VENDOR_FFT "Use cuFFT or hipFFT where it is found" ON)
option(GRANARY_ENABLE_NATIVE "Compile host code for this machine's processor" OFF)
option(GRANARY_ENABLE_WERROR "Treat compiler warnings as errors" OFF)
option(GRANARY_ENABLE_SANITIZERS "Build with the address and undefined-behaviour sanitizers" OFF)
set(GRANARY_BACKEND "" CACHE STRING "openmp, cuda or hip: fail unless the Kokkos that is found has this back end")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(GranaryBackend)
include(GranaryDependencies)
include(GranaryFft)
include(GranaryOptions)

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(apps)
include(GranaryInstall)
if(GRANARY_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GRANARY_ENABLE_PEERS)
  add_subdirectory(tests/peers)
endif()
