#include "tests/peers/cuda/support.hpp"

namespace peers {
namespace {

constexpr int tile = 256;

template <class T>
struct alignas(16) Body {
  T x, y, z, mass;
};

template <class T>
__global__ void __launch_bounds__(tile)
    forces(Body<T> const* __restrict__ bodies, T* __restrict__ accelerations, int n, T softening2) {
  __shared__ Body<T> sources[tile];
  int const i = blockIdx.x * tile + threadIdx.x;
  Body<T> const own = bodies[min(i, n - 1)];
  T ax = 0, ay = 0, az = 0;
  for (int first = 0; first < n; first += tile) {
    int const j = first + threadIdx.x;
    sources[threadIdx.x] = j < n ? bodies[j] : Body<T>{};
    __syncthreads();
#pragma unroll 32
    for (int k = 0; k < tile; ++k) {
      Body<T> const other = sources[k];
      T const dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      T const inverse = rsqrt(dx * dx + (dy * dy + (dz * dz + softening2)));
      T const pull = other.mass * inverse * (inverse * inverse);
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    __syncthreads();
  }
  if (i >= n) return;
  accelerations[3 * i] = ax;
  accelerations[3 * i + 1] = ay;
  accelerations[3 * i + 2] = az;
}

}  // namespace

template <class T>
double nbody(std::vector<T> const& bodies, T softening, std::vector<T>& accelerations) {
  auto const n = static_cast<int>(bodies.size() / 4);
  Buffer<T> const in(bodies), out(Size{3} * n);
  double const seconds = median_seconds(5, wait, [&] {
    forces<T><<<blocks(n, tile), tile>>>(reinterpret_cast<Body<T> const*>(+in), out, n, softening * softening);
    wait();
  });
  accelerations = out.read(0, Size{3} * n);
  return seconds;
}

template double nbody(std::vector<float> const&, float, std::vector<float>&);
template double nbody(std::vector<double> const&, double, std::vector<double>&);

}  // namespace peers
