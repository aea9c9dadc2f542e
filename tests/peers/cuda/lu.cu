#include <cusolverDn.h>

#include <limits>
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

double mixed_solve(Size n, std::vector<double> const& system) {
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle));
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> const owner(handle, cusolverDnDestroy);
  int const order = static_cast<int>(n);
  Buffer<double> const original(system), copy(n * (n + 1)), x(n);
  Buffer<int> const info(1);
  // The solver may overwrite the system, so each sample has a fresh copy.
  auto const restore = [&] {
    check(cudaMemcpy(copy, original, n * (n + 1) * sizeof(double), cudaMemcpyDeviceToDevice));
    wait();
  };

  // Which precision is fastest depends on the matrix, so the peer gets the best of them. With cuSOLVER's default of 50
  // iterations, large systems fall back to f64 and pay for both factorizations; in f16 they need nearly 200.
  constexpr int most_iterations = 400;
  double best = std::numeric_limits<double>::infinity();
  for (auto const lowest : {CUSOLVER_R_16F, CUSOLVER_R_TF32, CUSOLVER_R_32F}) {
    cusolverDnIRSParams_t settings = nullptr;
    cusolverDnIRSInfos_t report = nullptr;
    check(cusolverDnIRSParamsCreate(&settings));
    std::unique_ptr<cusolverDnIRSParams, decltype(&cusolverDnIRSParamsDestroy)> const settings_owner(
        settings, cusolverDnIRSParamsDestroy);
    check(cusolverDnIRSInfosCreate(&report));
    std::unique_ptr<cusolverDnIRSInfos, decltype(&cusolverDnIRSInfosDestroy)> const report_owner(
        report, cusolverDnIRSInfosDestroy);
    check(cusolverDnIRSParamsSetSolverPrecisions(settings, CUSOLVER_R_64F, lowest));
    check(cusolverDnIRSParamsSetRefinementSolver(settings, CUSOLVER_IRS_REFINE_GMRES));
    check(cusolverDnIRSParamsSetMaxIters(settings, most_iterations));
    check(cusolverDnIRSParamsSetMaxItersInner(settings, most_iterations));
    check(cusolverDnIRSParamsDisableFallback(settings));
    std::size_t bytes = 0;
    check(cusolverDnIRSXgesv_bufferSize(handle, settings, order, 1, &bytes));
    Buffer<char> const work(static_cast<Size>(bytes));
    int iterations = 0;
    double* const a = copy;
    double const seconds = median_seconds(1, restore, [&] {
      check(cusolverDnIRSXgesv(handle, settings, report, order, 1, a, order, a + n * n, order, x, order, work, bytes,
                               &iterations, info));
      wait();
    });
    if (iterations < 0) continue;  // refinement did not converge
    require_solution(x.read(0, n), [&](Size i, Size j) { return system[i + j * n]; });
    best = std::min(best, seconds);
  }
  if (std::isinf(best)) throw std::runtime_error("cuSOLVER's refinement converged in no precision");
  return best;
}

}  // namespace peers
