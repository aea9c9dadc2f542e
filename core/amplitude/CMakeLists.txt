granary_module(
  HEADERS amplitude.hpp amplitude_model.hpp
  HOST arguments.cpp benchmark.cpp check.cpp driver.cpp likelihood.cpp plan.cpp program.cpp projections.cpp starts.cpp
       yields.cpp
  KERNELS dalitz.cpp events.cpp pass.cpp shape.cpp)
