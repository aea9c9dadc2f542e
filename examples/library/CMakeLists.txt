# A project of your own:  cmake -B build -DCMAKE_PREFIX_PATH=<where granary is installed> && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(solve_and_fit LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)  # nvcc has none, and Kokkos warns of them

find_package(granary REQUIRED)
add_executable(solve_and_fit solve_and_fit.cpp)
target_link_libraries(solve_and_fit PRIVATE granary::core)
