// Each warp writes the scaled derivatives of 32 bins to shared memory, and multiplies them on the tensor cores.
#include "tests/peers/cuda/support.hpp"

namespace peers {
namespace {

constexpr int warps = 4;

template <int Peaks>
struct Shapes {
  double level, decay;
  double height[Peaks], centre[Peaks], inverse_width[Peaks];
};

/// `totals` is the square matrix over the derivatives and the residual, and then the statistic.
template <int Peaks>
__global__ void __launch_bounds__(32 * warps)
    pass(double const* __restrict__ counts, int bins, Shapes<Peaks> const p, double* totals) {
#if __CUDA_ARCH__ >= 800
  constexpr int columns = 3 * Peaks + 3;
  constexpr int blocks = (columns + 7) / 8;
  __shared__ double all_rows[warps][8 * blocks][36];
  auto& rows = all_rows[threadIdx.x / 32];
  int const lane = threadIdx.x % 32;
  for (int i = columns; i < 8 * blocks; ++i) rows[i][lane] = 0;
  double sums[blocks * (blocks + 1) / 2][2] = {};
  double statistic = 0;
  double const step = 1.0 / bins;
  for (int bin = blockIdx.x * blockDim.x + threadIdx.x; bin - lane < bins; bin += gridDim.x * blockDim.x) {
    double const count = counts[min(bin, bins - 1)];
    double const x = (bin + 0.5) * step;
    double const fall = exp(-p.decay * x);
    double mean = p.level * fall;
    double bell[Peaks];
#pragma unroll
    for (int k = 0; k < Peaks; ++k) {
      double const z = (x - p.centre[k]) * p.inverse_width[k];
      bell[k] = exp(fmax(-0.5 * z * z, -700.0));
      mean += p.height[k] * bell[k];
    }
    double const scale = bin < bins ? rsqrt(mean) : 0;
    if (bin < bins) statistic += 2 * (mean - count + (count > 0 ? count * log(count * scale * scale) : 0));
    rows[0][lane] = scale * fall;
    rows[1][lane] = -p.level * x * (scale * fall);
#pragma unroll
    for (int k = 0; k < Peaks; ++k) {
      double const z = (x - p.centre[k]) * p.inverse_width[k];
      double const by_centre = p.height[k] * p.inverse_width[k] * z * (scale * bell[k]);
      rows[2 + 3 * k][lane] = scale * bell[k];
      rows[3 + 3 * k][lane] = by_centre;
      rows[4 + 3 * k][lane] = by_centre * z;
    }
    rows[columns - 1][lane] = (mean - count) * scale;
    __syncwarp();
#pragma unroll
    for (int first = 0; first < 32; first += 4) {
      double part[blocks];
#pragma unroll
      for (int i = 0; i < blocks; ++i) {
        part[i] = rows[8 * i + lane / 4][first + lane % 4];
#pragma unroll
        for (int j = 0; j <= i; ++j)
          asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
              : "+d"(sums[i * (i + 1) / 2 + j][0]), "+d"(sums[i * (i + 1) / 2 + j][1])
              : "d"(part[i]), "d"(part[j]));
      }
    }
    __syncwarp();
  }
#pragma unroll
  for (int i = 0; i < blocks; ++i)
#pragma unroll
    for (int j = 0; j <= i; ++j)
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        int const row = 8 * i + lane / 4;
        int const column = 8 * j + lane % 4 * 2 + half;
        if (row < columns && column <= row) atomicAdd(totals + row * columns + column, sums[i * (i + 1) / 2 + j][half]);
      }
  add_from_warp(totals + columns * columns, statistic);
#endif
}

template <int Peaks>
double time_passes(std::vector<double> const& counts, std::vector<double> const& parameters,
                   std::vector<double>& sums) {
  Shapes<Peaks> shapes{parameters[0], parameters[1]};
  for (int k = 0; k < Peaks; ++k) {
    shapes.height[k] = parameters[2 + 3 * k];
    shapes.centre[k] = parameters[3 + 3 * k];
    shapes.inverse_width[k] = 1 / parameters[4 + 3 * k];
  }
  Buffer<double> const data(counts), totals(sums);
  constexpr int calls = 20;
  double best = 1e300;
  for (int const per_multiprocessor : {2, 3, 4, 6, 8})
    best = std::min(best, median_seconds(5, wait, [&] {
                      for (int call = 0; call < calls; ++call) {
                        check(cudaMemsetAsync(totals, 0, sums.size() * sizeof(double)));
                        pass<Peaks><<<per_multiprocessor * multiprocessors(), 32 * warps>>>(
                            data, static_cast<int>(counts.size()), shapes, totals);
                        check(cudaMemcpy(sums.data(), totals, sums.size() * sizeof(double), cudaMemcpyDeviceToHost));
                      }
                    }));
  return best / calls;
}

}  // namespace

double peaks(std::vector<double> const& counts, std::vector<double> const& parameters, std::vector<double>& sums) {
  sums.assign((parameters.size() + 1) * (parameters.size() + 1) + 1, 0);
  if (parameters.size() == 11) return time_passes<3>(counts, parameters, sums);
  if (parameters.size() == 20) return time_passes<6>(counts, parameters, sums);
  return time_passes<12>(counts, parameters, sums);
}

}  // namespace peers
