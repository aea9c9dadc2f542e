granary_module(
  HEADERS wilson.hpp wilson_settings.hpp
  SOURCES detail/convergence.cpp detail/hadron_terms.cpp detail/traversal.cpp host/momenta.cpp host/partition.cpp
  KERNELS detail/clover.cpp detail/contraction.cpp detail/dslash_f32.cpp detail/dslash_f64.cpp detail/gauge.cpp
          detail/library.cpp detail/link_smearing.cpp detail/propagator.cpp detail/quarks.cpp detail/solver.cpp
          detail/starts.cpp detail/verifier.cpp host/driver.cpp)
