granary_module(KERNELS host/driver.cpp)
