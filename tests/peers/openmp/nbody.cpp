#include "tests/peers/openmp/support.hpp"

namespace peers {
namespace {

/// Vectorised over a block of targets, which needs no reduction across lanes.
template <class T>
void forces(T const* __restrict bodies, T* __restrict out, Size n, T softening2) {
  constexpr int block = 64;
#pragma omp parallel for schedule(static)
  for (Size first = 0; first < n; first += block) {
    alignas(64) T own[3][block];
    alignas(64) T sum[3][block] = {};
    for (int k = 0; k < 3 * block; ++k) own[k % 3][k / 3] = bodies[4 * std::min(first + k / 3, n - 1) + k % 3];
    for (Size j = 0; j < n; ++j) {
      T const x = bodies[4 * j];
      T const y = bodies[4 * j + 1];
      T const z = bodies[4 * j + 2];
      T const mass = bodies[4 * j + 3];
#pragma omp simd
      for (int k = 0; k < block; ++k) {
        T const dx = x - own[0][k];
        T const dy = y - own[1][k];
        T const dz = z - own[2][k];
        T const r2 = dx * dx + (dy * dy + (dz * dz + softening2));
        T const pull = mass / (r2 * std::sqrt(r2));
        sum[0][k] += pull * dx;
        sum[1][k] += pull * dy;
        sum[2][k] += pull * dz;
      }
    }
    for (int k = 0; k < 3 * block && first + k / 3 < n; ++k) out[3 * first + k] = sum[k % 3][k / 3];
  }
}

}  // namespace

template <class T>
double nbody(std::vector<T> const& bodies, T softening, std::vector<T>& accelerations) {
  auto const n = static_cast<Size>(bodies.size() / 4);
  accelerations.resize(3 * n);
  return median_seconds(3, nothing, [&] { forces(bodies.data(), accelerations.data(), n, softening * softening); });
}

template double nbody(std::vector<float> const&, float, std::vector<float>&);
template double nbody(std::vector<double> const&, double, std::vector<double>&);

}  // namespace peers
