// A user's linear system on the host: scaling it, and judging its solution in extended precision.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/runtime/host/context.hpp"

namespace granary::lu {

struct System {
  Index n = 0;
  std::vector<double> a;  ///< column-major
  std::vector<double> b;  ///< column-major, n x k

  [[nodiscard]] Index right_hand_sides() const { return std::ssize(b) / n; }
};

/// The right-hand side for a matrix that comes without one: A times a vector of ones.
std::vector<double> row_sums(System const& system);

/// Powers of two that bring the largest entry of each row, and then of each column, to between 1/2 and 1. They change
/// no digit, and keep the units of an equation from choosing the pivots or from overflowing f32.
class Scaling {
 public:
  explicit Scaling(System const& system);

  [[nodiscard]] double entry(Index row, Index column) const;
  /// Right-hand side k for the scaled matrix, itself scaled to about 1.
  [[nodiscard]] double right_hand_side(Index row, Index k) const;
  /// An unknown of the user's system, from that of the scaled one.
  [[nodiscard]] double unknown(double scaled, Index row, Index k) const;
  /// What to add to log10 |det| of the scaled matrix.
  [[nodiscard]] double log10_determinant() const;
  [[nodiscard]] Index order() const { return system_.n; }

 private:
  System const& system_;
  std::vector<int> rows_, columns_, right_hand_sides_;  ///< the exponents that are taken out
};

/// HPL's measure, |A x - b| / (u n (|A| |x| + |b|)) in the infinity norm with u the unit roundoff, must be below this.
inline constexpr double residual_limit = 16;
double scaled_residual(long double residual, long double a, long double x, long double b, Index n,
                       runtime::Precision precision);
/// The worst over the right-hand sides.
double scaled_residual(System const& system, std::span<double const> x, runtime::Precision precision);

/// Whether the matrix is singular to the precision of its factors, which `solve` applies in place.
///
/// No threshold on pivots can tell: those of a singular matrix are rounding noise of any size, and those of a badly
/// scaled one are tiny but exact. But iterative refinement shrinks the error by about cond(A) u per round whatever the
/// scaling, and leaves a null vector as it is. So this refines towards A v = 0 and looks whether v goes away.
bool is_singular(Scaling const& matrix, std::function<void(std::vector<double>&)> const& solve);

}  // namespace granary::lu
