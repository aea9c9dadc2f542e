// What one pass over a field finds out about its distance from the solution.
//
// The solution obeys A u = f, where A u is 2d u less the sum of the neighbours, and r = f - A u is the true residual.
// The modes, products of sines along the axes, are A's eigenvectors.
#pragma once

#include <limits>
#include <vector>

#include "core/jacobi/host/domain.hpp"

namespace granary::jacobi {

/// Along each axis, the residual is resolved into so many of the smoothest modes.
inline constexpr int smooth_modes = 16;

/// The sines along one axis. The unused axis of a 2-D grid has one mode, which is 1 and has the eigenvalue 0.
class AxisModes {
 public:
  AxisModes(Domain const& domain, int axis);

  [[nodiscard]] Index intervals() const { return intervals_; }
  [[nodiscard]] Index all() const { return std::max<Index>(intervals_ - 1, 1); }
  /// Those that a survey resolves. None on a grid so long that their table would outweigh the field.
  [[nodiscard]] int smooth() const { return smooth_; }
  /// Modes count from 0, and have the L2 norm 1.
  [[nodiscard]] double eigenvalue(Index mode) const;
  [[nodiscard]] double amplitude() const;
  /// The smooth modes at `count` places, `step` apart: `smooth_modes` values for each, padded with zeros.
  [[nodiscard]] std::vector<double> table(double first, double step, Index count) const;

 private:
  Index intervals_;
  int smooth_;
};

struct ValueRange {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();

  [[nodiscard]] double width() const { return highest - lowest; }
  [[nodiscard]] double magnitude() const { return std::max(highest, -lowest); }
};

/// A sweep turns a checkerboard pattern into its negative, so such a pattern has a large residual for a long time,
/// although it is no large error. It cancels in the mean of the last two fields, which is therefore what is analysed.
struct Survey {
  ValueRange free, fixed, source;
  double largest_change = 0;  ///< in the last sweep
  double largest_residual = 0;
  double largest_mean_residual = 0;
  double mean_residual_norm = 0;
  double part_moved = 0;  ///< how much of the change that the mean residual calls for survives rounding
  /// The mean residual's component along mode (i, j, k) is at i + smooth_modes (j + smooth_modes k).
  std::vector<double> components;
};

}  // namespace granary::jacobi
