granary_module(KERNELS driver.cpp)
