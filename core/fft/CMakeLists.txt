granary_module(HEADERS fft.hpp SOURCES host/range.cpp KERNELS detail/transform.cpp host/driver.cpp)
