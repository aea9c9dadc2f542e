// When to compute the residual, so that a run stops at the very first sweep that meets its tolerance and yet almost all
// sweeps go unchecked, in fused passes.
//
// The change of sweep k is M^k times the first one, with M symmetric. Its squared norm is a sum of terms c l^(2k), so
// its logarithm is convex in k: the residual never falls faster than it did between the last two checks. That bounds
// the sweeps that cannot reach the tolerance. The bound is widened by the noise that rounding adds to a residual.
#pragma once

#include <algorithm>
#include <cmath>
#include <granary/index.hpp>
#include <limits>

namespace granary::jacobi::detail {

class Schedule {
 public:
  explicit Schedule(double tolerance) : tolerance_(tolerance) {}

  /// Given the residual after `sweeps` sweeps, which is above the tolerance: the sweeps until the next check, or 0 if
  /// rounding has stopped the residual from falling.
  Index next(Index sweeps, double residual, double noise) {
    if (residual < least_) {
      least_ = residual;
      least_at_ = sweeps;
    }
    if (!std::isfinite(residual) || sweeps - least_at_ > 1000 + least_at_ / 8) return 0;
    double safe = 1;
    if (last_at_ > 0 && residual > tolerance_ + 2 * noise) {
      double const rate = std::log((last_ + noise) / (residual - noise)) / static_cast<double>(sweeps - last_at_);
      safe = std::log((residual - noise) / (tolerance_ + noise)) / rate;
    }
    last_ = residual;
    last_at_ = sweeps;
    // Growth is capped so that a stall is noticed.
    return safe >= 1 ? static_cast<Index>(std::min(safe, 64 + static_cast<double>(sweeps))) : 1;
  }

 private:
  double tolerance_;
  double last_ = 0;
  Index last_at_ = 0;
  double least_ = std::numeric_limits<double>::infinity();
  Index least_at_ = 0;
};

}  // namespace granary::jacobi::detail
