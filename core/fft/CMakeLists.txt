granary_module(HEADERS fft.hpp KERNELS driver.cpp transform.cpp)
