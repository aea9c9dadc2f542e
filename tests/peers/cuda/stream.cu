#include "tests/peers/cuda/support.hpp"

namespace peers {
namespace {

template <class Element>
__global__ void each(double* __restrict__ out, double const* __restrict__ a, double const* __restrict__ b, Size n,
                     Element element) {
  Size const i = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = element(a, b, i);
}

/// For arrays of even length, with 16-byte accesses.
template <class Element>
__global__ void each_pair(double2* __restrict__ out, double const* __restrict__ a, double const* __restrict__ b, Size n,
                          Element element) {
  Size const i = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  if (2 * i >= n) return;
  double2 const x = reinterpret_cast<double2 const*>(a)[i];
  double2 const y = reinterpret_cast<double2 const*>(b)[i];
  out[i] = {element(&x.x, &y.x, 0), element(&x.y, &y.y, 0)};
}

template <int Kind>
struct Operation {
  __host__ __device__ double operator()(double const* a, double const* b, Size i) const {
    return Kind == 0 ? a[i] : Kind == 1 ? 3 * a[i] : Kind == 2 ? a[i] + b[i] : a[i] + 3 * b[i];
  }
};

struct Start {
  double level;
  __device__ double operator()(double const*, double const*, Size i) const { return level + noise(i); }
};

__global__ void dot(double* total, double const* __restrict__ a, double const* __restrict__ b, Size n) {
  __shared__ double block_sum;
  if (threadIdx.x == 0) block_sum = 0;
  __syncthreads();
  double sum = 0;
  for (Size i = Size{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += Size{gridDim.x} * blockDim.x)
    sum += a[i] * b[i];
  add_from_warp(&block_sum, sum);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, block_sum);
}

}  // namespace

std::array<double, 5> stream(Size n) {
  constexpr int calls = 5;
  Buffer<double> a(n), b(n), out(n), total(1);
  each<<<blocks(n, 256), 256>>>(a, nullptr, nullptr, n, Start{1});
  each<<<blocks(n, 256), 256>>>(b, nullptr, nullptr, n, Start{2});
  auto const clear = [&] {
    check(cudaMemset(total, 0, sizeof(double)));
    wait();
  };
  auto const seconds = [&](auto const& launch) {
    return median_seconds(10, clear,
                          [&] {
                            for (int call = 0; call < calls; ++call) launch();
                            wait();
                          }) /
           calls;
  };
  // The better of the plain kernel and the one with wide accesses.
  auto const measure = [&](auto operation) {
    double best = seconds([&] { each<<<blocks(n, 256), 256>>>(out, a, b, n, operation); });
    if (n % 2 == 0)
      best = std::min(best, seconds([&] {
                        each_pair<<<blocks(n, 512), 256>>>(reinterpret_cast<double2*>(+out), a, b, n, operation);
                      }));
    double const x = 1 + noise(n - 1), y = 2 + noise(n - 1);
    require(std::abs(out.read(n - 1, 1)[0] - operation(&x, &y, 0)) < 1e-14, "stream");
    return best;
  };
  std::array<double, 5> const result{measure(Operation<0>()), measure(Operation<1>()), measure(Operation<2>()),
                                     measure(Operation<3>()),
                                     seconds([&] { dot<<<4 * multiprocessors(), 1024>>>(total, a, b, n); })};
  // The mean of (1 + u) (2 + u) is 2 + 1/12.
  require(std::abs(total.read(0, 1)[0] / calls / static_cast<double>(n) - 25.0 / 12) <
              5 / std::sqrt(static_cast<double>(n)),
          "dot");
  return result;
}

}  // namespace peers
