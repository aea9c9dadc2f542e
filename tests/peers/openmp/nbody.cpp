#include "tests/peers/openmp/support.hpp"

namespace peers {

template <class T>
double nbody(std::vector<T> const& bodies, T softening, std::vector<T>& accelerations) {
  auto const n = static_cast<Size>(bodies.size() / 4);
  std::vector<T> columns(bodies.size());
  for (Size i = 0; i < 4 * n; ++i) columns[i % 4 * n + i / 4] = bodies[i];
  T const* const x = columns.data();
  T const* const y = x + n;
  T const* const z = y + n;
  T const* const mass = z + n;
  T const softening2 = softening * softening;
  accelerations.resize(3 * n);
  T* const out = accelerations.data();
  return median_seconds(3, nothing, [=] {
#pragma omp parallel for schedule(static)
    for (Size i = 0; i < n; ++i) {
      T const xi = x[i], yi = y[i], zi = z[i];
      T ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
      for (Size j = 0; j < n; ++j) {
        T const dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
        T const r2 = dx * dx + (dy * dy + (dz * dz + softening2));
        T const pull = mass[j] / (r2 * std::sqrt(r2));
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
      }
      out[3 * i] = ax;
      out[3 * i + 1] = ay;
      out[3 * i + 2] = az;
    }
  });
}

template double nbody(std::vector<float> const&, float, std::vector<float>&);
template double nbody(std::vector<double> const&, double, std::vector<double>&);

}  // namespace peers
