#include "tests/peers/cuda/support.hpp"

namespace peers {
namespace {

__global__ void __launch_bounds__(128, 4)
    pass(double const* __restrict__ counts, int bins, double const* __restrict__ parameters, double* totals) {
  double p[fit_parameters];
  for (int i = 0; i < fit_parameters; ++i) p[i] = parameters[blockIdx.y * fit_parameters + i];
  double sums[fit_sums] = {};
  double const step = 10.0 / bins;
  for (int bin = blockIdx.x * blockDim.x + threadIdx.x; bin < bins; bin += gridDim.x * blockDim.x) {
    double const count = counts[Size{blockIdx.y} * bins + bin];
    double const t = (bin + 0.5) * step;
    double sine, cosine;
    sincos(muon::gyromagnetic * p[3] * t + muon::degree * p[4], &sine, &cosine);
    double slope[fit_parameters];
    double const mean =
        muon::bin(p, t, exp(t * (-1 / muon::lifetime)), exp(-0.5 * p[2] * p[2] * t * t), sine, cosine, slope, 1);
    double const weight = 1 / mean;
    sums[0] += 2 * (mean - count + (count > 0 ? count * log(count * weight) : 0));
#pragma unroll
    for (int i = 0; i < fit_parameters; ++i) {
      sums[1 + i] += (1 - count * weight) * slope[i];
#pragma unroll
      for (int j = 0; j <= i; ++j) sums[1 + fit_parameters + i * (i + 1) / 2 + j] += weight * slope[i] * slope[j];
    }
  }
#pragma unroll
  for (int k = 0; k < fit_sums; ++k) add_from_warp(totals + blockIdx.y * fit_sums + k, sums[k]);
}

}  // namespace

double fit(std::vector<double> const& counts, std::vector<double> const& parameters, std::vector<double>& sums) {
  auto const histograms = static_cast<int>(parameters.size() / fit_parameters);
  auto const bins = static_cast<int>(counts.size() / histograms);
  sums.resize(histograms * fit_sums);
  Buffer<double> const data(counts), values(parameters), totals(sums);
  constexpr int calls = 20;
  double best = 1e300;
  for (int const per_multiprocessor : {4, 8, 16})
    best = std::min(best, median_seconds(5, wait, [&] {
                      for (int call = 0; call < calls; ++call) {
                        check(cudaMemcpyAsync(values, parameters.data(), parameters.size() * sizeof(double),
                                              cudaMemcpyHostToDevice));
                        check(cudaMemsetAsync(totals, 0, sums.size() * sizeof(double)));
                        pass<<<dim3(per_multiprocessor * multiprocessors() / histograms, histograms), 128>>>(
                            data, bins, values, totals);
                        check(cudaMemcpy(sums.data(), totals, sums.size() * sizeof(double), cudaMemcpyDeviceToHost));
                      }
                    }));
  return best / calls;
}

}  // namespace peers
