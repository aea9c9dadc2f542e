granary_module(
  HEADERS nbody.hpp
  SOURCES host/accuracy.cpp host/state.cpp
  KERNELS detail/integrator.cpp detail/plummer.cpp host/driver.cpp)
