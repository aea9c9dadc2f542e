#include "tests/peers/openmp/support.hpp"
#include "tests/peers/openmp/vector_math.hpp"

namespace peers {
namespace {

constexpr int block = 256;

/// Separate loops, since a compiler that merges sin and cos, or meets 28 sums at once, does not vectorise.
void add_block(double const* counts, int first, int count, double step, double const* p, double* sums) {
  alignas(64) double t[block];
  alignas(64) double angle[block];
  alignas(64) double sine[block];
  alignas(64) double residual[block];
  alignas(64) double weight[block];
  alignas(64) double slope[fit_parameters][block];
#pragma omp simd
  for (int k = 0; k < count; ++k) {
    t[k] = (first + k + 0.5) * step;
    angle[k] = muon::gyromagnetic * p[3] * t[k] + muon::degree * p[4];
    sine[k] = sin(angle[k]);
  }
  double statistic = 0;
#pragma omp simd reduction(+ : statistic)
  for (int k = 0; k < count; ++k) {
    double const mean = muon::bin(p, t[k], exp(t[k] * (-1 / muon::lifetime)), exp(-0.5 * p[2] * p[2] * t[k] * t[k]),
                                  sine[k], cos(angle[k]), &slope[0][k], block);
    weight[k] = 1 / mean;
    residual[k] = 1 - counts[k] * weight[k];
    statistic += mean - counts[k] + counts[k] * log(counts[k] * weight[k] + 1e-300);
  }
  sums[0] += 2 * statistic;
  for (int i = 0; i < fit_parameters; ++i) {
    double g = 0;
    double h0 = 0;
    double h1 = 0;
    double h2 = 0;
    double h3 = 0;
    double h4 = 0;
    double h5 = 0;
#pragma omp simd reduction(+ : g, h0, h1, h2, h3, h4, h5)
    for (int k = 0; k < count; ++k) {
      double const weighted = weight[k] * slope[i][k];
      g += residual[k] * slope[i][k];
      h0 += weighted * slope[0][k];
      h1 += weighted * slope[1][k];
      h2 += weighted * slope[2][k];
      h3 += weighted * slope[3][k];
      h4 += weighted * slope[4][k];
      h5 += weighted * slope[5][k];
    }
    sums[1 + i] += g;
    double const row[] = {h0, h1, h2, h3, h4, h5};
    for (int j = 0; j <= i; ++j) sums[1 + fit_parameters + i * (i + 1) / 2 + j] += row[j];
  }
}

}  // namespace

double fit(std::vector<double> const& counts, std::vector<double> const& parameters, std::vector<double>& sums) {
  auto const histograms = static_cast<Size>(parameters.size() / fit_parameters);
  auto const bins = static_cast<int>(counts.size() / histograms);
  sums.resize(histograms * fit_sums);
  return median_seconds(5, nothing, [&] {
#pragma omp parallel for schedule(static)
    for (Size h = 0; h < histograms; ++h) {
      double own[fit_sums] = {};
      for (int first = 0; first < bins; first += block)
        add_block(&counts[h * bins + first], first, std::min(block, bins - first), 10.0 / bins,
                  &parameters[h * fit_parameters], own);
      std::copy_n(own, fit_sums, &sums[h * fit_sums]);
    }
  });
}

}  // namespace peers
