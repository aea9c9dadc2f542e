granary_module(
  HEADERS error.hpp index.hpp measurement.hpp views.hpp
  SOURCES host/blas_memory.cpp host/context.cpp host/cray_mpich.cpp host/gpu_choice.cpp host/host_threads.cpp
          host/memory.cpp host/pacer.cpp host/placement.cpp host/ranks.cpp host/session.cpp host/topology.cpp
          host/tuning.cpp host/watchdog.cpp
          host/telemetry/energy.cpp host/telemetry/host_sensors.cpp host/telemetry/monitor.cpp host/telemetry/nvml.cpp
          host/telemetry/repeater.cpp host/telemetry/rocm_smi.cpp host/telemetry/sensors.cpp host/telemetry/telemetry.cpp
  KERNELS device/blas.cpp device/instance.cpp device/local_fft.cpp device/partial_sums.cpp device/pinned_block.cpp
          device/side_instance.cpp device/tensor_cores.cpp host/borrowed_array.cpp host/device_info.cpp
          host/profiler.cpp host/shared_array.cpp)

configure_file(detail/build.hpp.in build.hpp @ONLY)
target_include_directories(granary_core PRIVATE ${PROJECT_BINARY_DIR} ${granary_fft_includes})
target_compile_definitions(granary_core PRIVATE ${granary_fft_definitions})
