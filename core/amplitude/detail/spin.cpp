#include "core/amplitude/detail/spin.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace granary::amplitude::detail {

double factorial(double n) {
  double product = 1;
  for (int k = 2; k <= static_cast<int>(n); ++k) product *= k;
  return product;
}

// Racah's sum.
double clebsch_gordan(double j1, double m1, double j2, double m2, double j, double m) {
  double square = (2 * j + 1) / factorial(j1 + j2 + j + 1);
  for (double const n : {j1 + j2 - j, j1 - j2 + j, j2 - j1 + j, j1 + m1, j1 - m1, j2 + m2, j2 - m2, j + m, j - m}) {
    if (n < 0 || n != std::trunc(n) || m1 + m2 != m) return 0;
    square *= factorial(n);
  }
  double sum = 0;
  auto const last = static_cast<int>(std::min({j1 + j2 - j, j1 - m1, j2 + m2}));
  for (auto k = static_cast<int>(std::max({0.0, j2 - j - m1, j1 - j + m2})); k <= last; ++k)
    sum += (k % 2 == 0 ? 1 : -1) / (factorial(k) * factorial(j1 + j2 - j - k) * factorial(j1 - m1 - k) *
                                    factorial(j2 + m2 - k) * factorial(j - j2 + m1 + k) * factorial(j - j1 - m2 + k));
  return std::sqrt(square) * sum;
}

double harmonic_norm(int l, int m) {
  double square = (2 * l + 1) / (4 * std::numbers::pi);
  for (int k = l - std::abs(m) + 1; k <= l + std::abs(m); ++k) square /= k;
  double norm = std::sqrt(square);
  for (int k = 1; k <= std::abs(m); ++k) norm *= (m > 0 ? -1 : 1) * (2 * k - 1);
  return norm;
}

}  // namespace granary::amplitude::detail
