granary_module(SOURCES host/decomposition.cpp KERNELS device/exchange.cpp)
