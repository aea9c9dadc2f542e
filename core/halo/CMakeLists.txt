granary_module(HOST decomposition.cpp KERNELS exchange.cpp)
