granary_module(HEADERS fft.hpp KERNELS detail/transform.cpp host/driver.cpp)
