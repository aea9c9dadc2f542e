granary_module(HEADERS stream.hpp KERNELS detail/kernels.cpp host/driver.cpp)
