granary_module(HEADERS nbody.hpp HOST state.cpp KERNELS driver.cpp integrator.cpp plummer.cpp)
