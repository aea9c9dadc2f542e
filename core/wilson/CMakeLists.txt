granary_module(
  HEADERS wilson.hpp wilson_settings.hpp
  SOURCES detail/convergence.cpp detail/traversal.cpp host/momenta.cpp host/partition.cpp
  KERNELS detail/dslash_f32.cpp detail/dslash_f64.cpp detail/gauge.cpp detail/library.cpp detail/mesons.cpp
          detail/propagator.cpp detail/quarks.cpp detail/solver.cpp host/driver.cpp)
