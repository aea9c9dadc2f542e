#include "tests/peers/openmp/support.hpp"

namespace peers {
namespace {

/// Independent sums, so that the latency of an addition does not set the pace.
double dot(double const* __restrict a, double const* __restrict b, Size n) {
  constexpr int width = 16;
  double total = 0;
#pragma omp parallel reduction(+ : total)
  {
    double sums[width] = {};
#pragma omp for schedule(static)
    for (Size first = 0; first < n / width * width; first += width) {
#pragma omp simd
      for (int k = 0; k < width; ++k) sums[k] += a[first + k] * b[first + k];
    }
    for (double const sum : sums) total += sum;
  }
  for (Size i = n / width * width; i < n; ++i) total += a[i] * b[i];
  return total;
}

}  // namespace

std::array<double, 5> stream(Size n) {
  Array const first = make_array(n, [](Size i) { return 1 + noise(i); });
  Array const second = make_array(n, [](Size i) { return 2 + noise(i); });
  Array const third = make_array(n, [](Size) { return 0; });
  double const* const a = first.get();
  double const* const b = second.get();
  double* const out = third.get();
  auto const measure = [=](auto const element) {
    double const seconds = median_seconds(10, nothing, [=] {
#pragma omp parallel for simd schedule(static)
      for (Size i = 0; i < n; ++i) out[i] = element(i);
    });
    for (Size i = 0; i < n; i += 1001) require(std::abs(out[i] - element(i)) < 1e-14, "stream");
    return seconds;
  };
  double total = 0;
  std::array<double, 5> const result{measure([=](Size i) { return a[i]; }), measure([=](Size i) { return 3 * a[i]; }),
                                     measure([=](Size i) { return a[i] + b[i]; }),
                                     measure([=](Size i) { return a[i] + 3 * b[i]; }),
                                     median_seconds(10, nothing, [&] { total = dot(a, b, n); })};
  // The mean of (1 + u) (2 + u) is 2 + 1/12.
  require(std::abs(total / static_cast<double>(n) - 25.0 / 12) < 5 / std::sqrt(static_cast<double>(n)), "dot");
  return result;
}

}  // namespace peers
