#include <cusolverDn.h>

#include <memory>

#include "tests/peers/cuda/support.hpp"

namespace peers {
namespace {

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status));
}

__global__ void fill(double* values, Size count, bool right_hand_side) {
  Size const i = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) values[i] = noise(right_hand_side ? -1 - i : i);
}

}  // namespace

LuSeconds lu(Size n) {
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle));
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> const owner(handle, cusolverDnDestroy);
  Buffer<double> const a(n * n), b(n);
  Buffer<Size> const pivots(n);
  Buffer<int> const info(1);
  std::size_t device_bytes = 0, host_bytes = 0;
  check(cusolverDnXgetrf_bufferSize(handle, nullptr, n, n, CUDA_R_64F, a, n, CUDA_R_64F, &device_bytes, &host_bytes));
  Buffer<char> const device_work(static_cast<Size>(device_bytes));
  std::vector<char> host_work(host_bytes);

  auto const filling = [](double* values, Size count, bool right_hand_side) {
    return [=] {
      fill<<<blocks(count, 256), 256>>>(values, count, right_hand_side);
      wait();
    };
  };
  LuSeconds seconds{};
  seconds.factor = median_seconds(n > 20000 ? 1 : 3, filling(a, n * n, false), [&] {
    check(cusolverDnXgetrf(handle, nullptr, n, n, CUDA_R_64F, a, n, pivots, CUDA_R_64F, device_work, device_bytes,
                           host_work.data(), host_bytes, info));
    wait();
  });
  seconds.solve = median_seconds(3, filling(b, n, true), [&] {
    check(cusolverDnXgetrs(handle, nullptr, CUBLAS_OP_N, n, 1, CUDA_R_64F, a, n, pivots, CUDA_R_64F, b, n, info));
    wait();
  });
  require_solution(b.read(0, n));
  return seconds;
}

}  // namespace peers
