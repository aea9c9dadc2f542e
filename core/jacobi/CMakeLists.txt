granary_module(
  HEADERS jacobi.hpp
  SOURCES host/accuracy.cpp host/domain.cpp host/forecast.cpp host/survey.cpp
  EXACT_KERNELS detail/fused_2d.cpp detail/fused_3d.cpp detail/relaxation.cpp detail/single.cpp detail/take_survey.cpp
                detail/verify.cpp host/driver.cpp)
