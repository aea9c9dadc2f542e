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

  Solve apply, apply_transposed;  ///< to any number of columns
  double roundoff = 0;            ///< of the factors
};

/// A diagonal matrix. It may hold the ratio of any two doubles.
using Weights = std::vector<long double>;

/// The matrix `left` A^-1 `right`, or `left` A^-T `right`.
struct WeightedInverse {
  Weights left, right;
  bool is_transposed = false;
};

/// Its 1-norm is the largest entry of `units` |A^-1| `sizes`: how far x may move if each equation is off by its entry
/// of `sizes`.
inline WeightedInverse effect_of(Weights sizes, Weights units) {
  return {std::move(sizes), std::move(units), true};
}

/// Their 1-norms by Hager's method, which usually takes four solves. They share those, since a few columns cost little
/// more than one. Each is a lower bound, and seldom off by more than a factor of 3. Infinite if a solve overflows.
std::vector<long double> estimate_norms(Inverse const& inverse, std::vector<WeightedInverse> const& matrices);

inline long double estimate_norm(Weights const& left, Inverse const& inverse, Weights const& right) {
  return estimate_norms(inverse, {{left, right}}).front();
}

}  // namespace granary::lu::detail
