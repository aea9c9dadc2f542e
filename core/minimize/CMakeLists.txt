granary_module(
  HEADERS minimize.hpp symmetric.hpp
  HOST cholesky.cpp curvature.cpp descent.cpp minimize.cpp profile.cpp symmetric.cpp)
