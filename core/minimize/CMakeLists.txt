granary_module(HEADERS minimize.hpp HOST cholesky.cpp descent.cpp minimize.cpp)
