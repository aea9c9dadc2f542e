#pragma once

#include "core/minimize/detail/cholesky.hpp"
#include "core/minimize/detail/position.hpp"

namespace granary::minimize::detail {

/// The movable parameters whose curvature is, nearly to rounding, that of a combination of others.
std::vector<std::size_t> dependent_in_curvature(Position const& position);

/// The inverse of the second derivatives at a position, over its movable parameters.
///
/// A matrix in f64 cannot hold a valley that is 10^8 times as long as it is wide, as that of a line through points far
/// from x = 0. The gradient still shows it. So the parameters that the matrix cannot tell apart are left out of its
/// factor, and the second derivative along each one's valley is measured.
class Inverse {
 public:
  /// From the curvature.
  explicit Inverse(Position& position);
  Inverse(Position& position, Symmetric const& hessian);

  /// A parameter along whose valley the objective is no parabola. If there is one, the inverse leaves it out.
  [[nodiscard]] std::optional<std::size_t> undetermined() const { return undetermined_; }
  /// A parameter along whose valley the objective bends downwards. The inverse takes it to bend upwards.
  [[nodiscard]] std::optional<std::size_t> concave() const { return concave_; }
  [[nodiscard]] std::vector<double> solve(std::span<double const> right) const;
  /// Dense and row-major.
  [[nodiscard]] std::vector<double> matrix() const;

 private:
  struct Valley {
    std::vector<double> direction;  ///< conjugate to the factor's parameters and to the earlier valleys
    double bend;
  };

  Inverse(Position& position, Symmetric const& matrix, std::vector<std::size_t> dependent, double least_pivot);
  std::optional<Valley> measure(Position& position, Symmetric const& matrix, std::size_t parameter) const;

  Cholesky factor_;
  std::vector<Valley> valleys_;
  std::optional<std::size_t> undetermined_, concave_;
};

}  // namespace granary::minimize::detail
