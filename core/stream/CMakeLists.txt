granary_module(HEADERS stream.hpp KERNELS driver.cpp kernels.cpp)
