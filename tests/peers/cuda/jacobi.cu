#include "tests/peers/cuda/support.hpp"

namespace peers {
namespace {

__global__ void fill(double* u, double* v, Wave wave) {
  Size const i = Size{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < wave.nx * wave.ny * wave.nz) u[i] = v[i] = wave.at(i % wave.nx, i / wave.nx % wave.ny, i / wave.nx / wave.ny);
}

/// A thread updates `Rise` points along the last axis.
template <int Dims, int Rise>
__global__ void sweep(double const* __restrict__ in, double* __restrict__ out, int nx, int ny, int nz) {
  int const x = blockIdx.x * blockDim.x + threadIdx.x;
  int const second = blockIdx.y * blockDim.y + threadIdx.y;
  int const y = Dims == 3 ? second : 0;
  int const first_z = 1 + Rise * (Dims == 3 ? blockIdx.z : second);
  if (x < 1 || x >= nx - 1 || (Dims == 3 && (y < 1 || y >= ny - 1))) return;
  Size const plane = Size{nx} * ny;
#pragma unroll
  for (int k = 0; k < Rise; ++k) {
    if (first_z + k >= nz - 1) return;
    Size const i = x + Size{y} * nx + (first_z + k) * plane;
    double const sum = in[i - 1] + in[i + 1] + in[i - plane] + in[i + plane];
    out[i] = Dims == 2 ? 0.25 * sum : (sum + in[i - nx] + in[i + nx]) * (1.0 / 6);
  }
}

template <int Rise>
void launch(double const* in, double* out, Wave grid, dim3 block) {
  if (grid.ny == 1) {
    sweep<2, Rise>
        <<<dim3(blocks(grid.nx, block.x), blocks(grid.nz, block.y * Rise)), block>>>(in, out, grid.nx, 1, grid.nz);
  } else {
    sweep<3, Rise><<<dim3(blocks(grid.nx, block.x), blocks(grid.ny, block.y), blocks(grid.nz, Rise)), block>>>(
        in, out, grid.nx, grid.ny, grid.nz);
  }
}

}  // namespace

double jacobi(Size nx, Size ny, Size nz, int sweeps) {
  Wave const wave{nx, ny, nz};
  Buffer<double> const u(nx * ny * nz), v(nx * ny * nz);
  auto const reset = [&] {
    fill<<<blocks(nx * ny * nz, 256), 256>>>(u, v, wave);
    wait();
  };
  using Launch = void (*)(double const*, double*, Wave, dim3);
  auto const seconds = [&](Launch kernel, dim3 block, int count) {
    return median_seconds(3, reset, [&] {
      for (int k = 0; k < count; ++k) k % 2 == 0 ? kernel(u, v, wave, block) : kernel(v, u, wave, block);
      wait();
    });
  };
  // The best of the usual shapes.
  Launch best_kernel = nullptr;
  dim3 best_block;
  double best = 1e300;
  for (Launch const kernel : {launch<1>, launch<2>, launch<4>})
    for (dim3 const block : {dim3(256), dim3(128, 2), dim3(64, 4), dim3(32, 8)})
      if (double const trial = seconds(kernel, block, 2); trial < best) {
        best = trial;
        best_kernel = kernel;
        best_block = block;
      }
  best = seconds(best_kernel, best_block, sweeps);
  wave.require_after(
      sweeps, [&](Size x, Size y, Size z) { return (sweeps % 2 == 0 ? u : v).read(x + nx * (y + ny * z), 1)[0]; });
  return best;
}

}  // namespace peers
