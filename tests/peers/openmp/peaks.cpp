#include "tests/peers/openmp/support.hpp"
#include "tests/peers/openmp/vector_math.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): BLAS's name
extern "C" void dsyrk_(char const* triangle, char const* transposed, int const* order, int const* depth,
                       double const* alpha, double const* a, int const* a_stride, double const* beta, double* c,
                       int const* c_stride);

namespace peers {
namespace {

constexpr int block = 128;
constexpr int most_columns = 39;
/// Rows of a length that is no power of two keep out of each other's sets in the cache.
using Rows = double[most_columns][block + 8];

/// The derivatives and the residual, over the root of the mean. Returns the statistic.
double make_rows(double const* counts, int first, int count, double step, std::vector<double> const& p, Rows& rows) {
  auto const last = static_cast<int>(p.size());
  alignas(64) double x[block];
  alignas(64) double mean[block];
  alignas(64) double scale[block];
  double const level = p[0];
  double const decay = p[1];
#pragma omp simd
  for (int k = 0; k < count; ++k) {
    x[k] = (first + k + 0.5) * step;
    rows[0][k] = exp(-decay * x[k]);
    mean[k] = level * rows[0][k];
    rows[1][k] = -x[k] * mean[k];
  }
  for (int i = 2; i < last; i += 3) {
    double const height = p[i];
    double const centre = p[i + 1];
    double const inverse_width = 1 / p[i + 2];
    // Far in a tail glibc would leave its vectors, and products would underflow.
#pragma omp simd
    for (int k = 0; k < count; ++k) {
      double const z = (x[k] - centre) * inverse_width;
      rows[i][k] = z * z < 600 ? -0.5 * z * z : -300;
      rows[i + 2][k] = z;
    }
#pragma omp simd
    for (int k = 0; k < count; ++k) {
      rows[i][k] = exp(rows[i][k]);
      mean[k] += height * rows[i][k];
      rows[i + 1][k] = height * inverse_width * rows[i + 2][k] * rows[i][k];
      rows[i + 2][k] *= rows[i + 1][k];
    }
  }
  double statistic = 0;
#pragma omp simd reduction(+ : statistic)
  for (int k = 0; k < count; ++k) {
    scale[k] = 1 / std::sqrt(mean[k]);
    rows[last][k] = mean[k] - counts[k];
    statistic += mean[k] - counts[k] + counts[k] * log(counts[k] * scale[k] * scale[k] + 1e-300);
  }
  for (int i = 0; i <= last; ++i) {
#pragma omp simd
    for (int k = 0; k < count; ++k) rows[i][k] *= scale[k];
  }
  return 2 * statistic;
}

/// Three rows by three at a time. The columns are a multiple of three.
void multiply_in_tiles(Rows const& rows, int columns, int count, double* sums) {
  for (int i = 0; i < columns; i += 3)
    for (int j = 0; j <= i; j += 3) {
      double s0 = 0;
      double s1 = 0;
      double s2 = 0;
      double s3 = 0;
      double s4 = 0;
      double s5 = 0;
      double s6 = 0;
      double s7 = 0;
      double s8 = 0;
#pragma omp simd reduction(+ : s0, s1, s2, s3, s4, s5, s6, s7, s8)
      for (int k = 0; k < count; ++k) {
        s0 += rows[i][k] * rows[j][k];
        s1 += rows[i][k] * rows[j + 1][k];
        s2 += rows[i][k] * rows[j + 2][k];
        s3 += rows[i + 1][k] * rows[j][k];
        s4 += rows[i + 1][k] * rows[j + 1][k];
        s5 += rows[i + 1][k] * rows[j + 2][k];
        s6 += rows[i + 2][k] * rows[j][k];
        s7 += rows[i + 2][k] * rows[j + 1][k];
        s8 += rows[i + 2][k] * rows[j + 2][k];
      }
      double const tile[] = {s0, s1, s2, s3, s4, s5, s6, s7, s8};
      for (int entry = 0; entry < 9; ++entry) sums[(i + entry / 3) * columns + j + entry % 3] += tile[entry];
    }
}

void multiply_by_blas(Rows const& rows, int columns, int count, double* sums) {
  double const one = 1;
  int const stride = block + 8;
  dsyrk_("U", "T", &columns, &count, &one, rows[0], &stride, &one, sums, &columns);
}

}  // namespace

double peaks(std::vector<double> const& counts, std::vector<double> const& parameters, std::vector<double>& sums) {
  auto const bins = static_cast<int>(counts.size());
  int const columns = static_cast<int>(parameters.size()) + 1;
  auto const pass = [&](auto multiply) {
    sums.assign(Size{columns} * columns + 1, 0);
#pragma omp parallel
    {
      alignas(64) Rows rows;
      std::vector<double> own(sums.size());
#pragma omp for schedule(static) nowait
      for (int first = 0; first < bins; first += block) {
        int const count = std::min(block, bins - first);
        own.back() += make_rows(&counts[first], first, count, 1.0 / bins, parameters, rows);
        multiply(rows, columns, count, own.data());
      }
#pragma omp critical
      for (std::size_t i = 0; i < own.size(); ++i) sums[i] += own[i];
    }
  };
  return std::min(median_seconds(3, nothing, [&] { pass(multiply_by_blas); }),
                  median_seconds(3, nothing, [&] { pass(multiply_in_tiles); }));
}

}  // namespace peers
