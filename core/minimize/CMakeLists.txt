granary_module(
  HEADERS minimize.hpp symmetric.hpp
  SOURCES detail/cholesky.cpp detail/curvature.cpp detail/descent.cpp detail/minimize.cpp detail/profile.cpp
          detail/symmetric.cpp host/gradients.cpp)
