// What can be learnt of a matrix from a few solves with its factors. The vectors are on the host, since a solve costs n
// times as much as anything that is done with them.
#pragma once

#include <functional>
#include <granary/index.hpp>
#include <vector>

namespace granary::lu::detail {

/// Solves in place. The values may have any size that f64 holds.
struct Inverse {
  using Solve = std::function<void(std::vector<double>&)>;

  Solve apply;             ///< to any number of columns
  Solve apply_transposed;  ///< to one column
  double roundoff = 0;     ///< of the factors

  [[nodiscard]] Inverse transposed() const { return {apply_transposed, apply, roundoff}; }
};

/// A diagonal matrix. It may hold the ratio of any two doubles.
using Weights = std::vector<long double>;

/// The 1-norm of `left` A^-1 `right`, by Hager's method, which usually takes four solves. It is a lower bound, and
/// seldom off by more than a factor of 3. Infinite if a solve overflows.
long double estimate_norm(Weights const& left, Inverse const& inverse, Weights const& right);

/// The largest entry of `units` |A^-1| `sizes`: how far x may move if each equation is off by its entry of `sizes`.
inline long double largest_effect(Weights const& units, Inverse const& inverse, Weights const& sizes) {
  return estimate_norm(sizes, inverse.transposed(), units);
}

}  // namespace granary::lu::detail
