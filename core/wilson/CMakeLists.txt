granary_module(
  HEADERS wilson.hpp wilson_settings.hpp
  SOURCES detail/traversal.cpp host/partition.cpp
  KERNELS detail/dslash_f32.cpp detail/dslash_f64.cpp detail/gauge.cpp detail/library.cpp detail/propagator.cpp
          detail/quarks.cpp detail/solver.cpp host/driver.cpp)
