granary_module(SOURCES host/bandwidths.cpp KERNELS host/driver.cpp)
