#include "tests/peers/openmp/support.hpp"

namespace peers {
namespace {

void sweep_2d(double const* __restrict in, double* __restrict out, Size nx, Size nz) {
#pragma omp parallel for schedule(static)
  for (Size z = 1; z < nz - 1; ++z) {
#pragma omp simd
    for (Size i = z * nx + 1; i < (z + 1) * nx - 1; ++i)
      out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx]);
  }
}

void sweep_3d(double const* __restrict in, double* __restrict out, Size nx, Size ny, Size nz) {
  Size const plane = nx * ny;
#pragma omp parallel for collapse(2) schedule(static)
  for (Size z = 1; z < nz - 1; ++z)
    for (Size y = 1; y < ny - 1; ++y) {
      Size const row = z * plane + y * nx;
#pragma omp simd
      for (Size i = row + 1; i < row + nx - 1; ++i)
        out[i] = (in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - plane] + in[i + plane]) * (1.0 / 6);
    }
}

}  // namespace

double jacobi(Size nx, Size ny, Size nz, int sweeps) {
  Wave const wave{nx, ny, nz};
  auto const start = [&](Size i) { return wave.at(i % nx, i / nx % ny, i / nx / ny); };
  Array u = make_array(nx * ny * nz, start);
  Array v = make_array(nx * ny * nz, [&](Size i) { return u[i]; });
  int done = 0;
  double const seconds = median_seconds(3, nothing, [&] {
    for (int k = 0; k < sweeps; ++k, ++done, u.swap(v))
      ny == 1 ? sweep_2d(u.get(), v.get(), nx, nz) : sweep_3d(u.get(), v.get(), nx, ny, nz);
  });
  wave.require_after(done, [&](Size x, Size y, Size z) { return u[x + nx * (y + ny * z)]; });
  return seconds;
}

}  // namespace peers
