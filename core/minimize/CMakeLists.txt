granary_module(
  HEADERS minimize.hpp symmetric.hpp
  SOURCES detail/cholesky.cpp detail/curvature.cpp detail/descent.cpp detail/inverse.cpp detail/minimize.cpp
          detail/other_side.cpp detail/position.cpp detail/profile.cpp detail/search.cpp detail/symmetric.cpp
          detail/ways_out.cpp host/gradients.cpp host/progress.cpp)
