#include "core/lu/detail/inverse.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace granary::lu::detail {
namespace {

long double sum_of_sizes(Weights const& v) {
  return std::accumulate(v.begin(), v.end(), 0.0L, [](long double sum, long double x) { return sum + std::abs(x); });
}

/// `left` solve(`right` v)
Weights weighted_solve(Weights const& left, Inverse::Solve const& solve, Weights const& right, Weights v) {
  for (std::size_t i = 0; i < v.size(); ++i) v[i] *= right[i];
  long double const size = sum_of_sizes(v);
  if (size == 0) return v;
  std::vector<double> values(v.size());
  for (std::size_t i = 0; i < v.size(); ++i) values[i] = static_cast<double>(v[i] / size);
  solve(values);
  for (std::size_t i = 0; i < v.size(); ++i) v[i] = left[i] * (values[i] * size);
  return v;
}

}  // namespace

long double estimate_norm(Weights const& left, Inverse const& inverse, Weights const& right) {
  constexpr int most_rounds = 5;
  constexpr long double overflow = std::numeric_limits<long double>::infinity();
  // Not all alike, since the null vectors of matrices that people write down are often orthogonal to that.
  std::mt19937_64 random(left.size());
  Weights v(left.size());
  for (auto& value : v) value = 0.5 + static_cast<double>(random() >> 11) * 0x1p-53;

  long double norm = 0;
  for (int round = 0; round < most_rounds; ++round) {
    Weights image = weighted_solve(left, inverse.apply, right, v);
    long double const gain = sum_of_sizes(image) / sum_of_sizes(v);
    // The slope of that gain says which column to try next, and is itself a lower bound on the column's norm.
    for (auto& value : image) value = value < 0 ? -1 : 1;
    Weights slope = weighted_solve(right, inverse.apply_transposed, left, image);
    if (!std::isfinite(gain + sum_of_sizes(slope))) return overflow;
    for (auto& value : slope) value = std::abs(value);
    auto const steepest = std::max_element(slope.begin(), slope.end());
    bool const at_the_top = round > 0 && *steepest <= 1.05 * std::max(gain, norm);
    norm = std::max({norm, gain, *steepest});
    if (at_the_top) break;
    std::fill(v.begin(), v.end(), 0);
    v[steepest - slope.begin()] = 1;
  }
  return norm;
}

}  // namespace granary::lu::detail
