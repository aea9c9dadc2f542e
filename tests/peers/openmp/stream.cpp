#include "tests/peers/openmp/support.hpp"

namespace peers {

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
  auto const dot = [=, &total] {
    double sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
    for (Size i = 0; i < n; ++i) sum += a[i] * b[i];
    total = sum;
  };
  std::array<double, 5> const result{measure([=](Size i) { return a[i]; }), measure([=](Size i) { return 3 * a[i]; }),
                                     measure([=](Size i) { return a[i] + b[i]; }),
                                     measure([=](Size i) { return a[i] + 3 * b[i]; }),
                                     median_seconds(10, nothing, dot)};
  // The mean of (1 + u) (2 + u) is 2 + 1/12.
  require(std::abs(total / static_cast<double>(n) - 25.0 / 12) < 5 / std::sqrt(static_cast<double>(n)), "dot");
  return result;
}

}  // namespace peers
