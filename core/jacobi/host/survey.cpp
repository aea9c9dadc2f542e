#include "core/jacobi/host/survey.hpp"

#include <cmath>
#include <numbers>

namespace granary::jacobi {

AxisModes::AxisModes(Domain const& domain, int axis) : intervals_(domain.decomposition().whole().hi[axis] - 1) {
  auto const whole = domain.decomposition().whole();
  bool const too_long = std::max({whole.hi[0], whole.hi[1], whole.hi[2]}) > (1 << 17);
  smooth_ = too_long ? 0 : static_cast<int>(std::min<Index>(smooth_modes, all()));
}

double AxisModes::eigenvalue(Index mode) const {
  if (intervals_ == 0) return 0;
  return std::pow(2 * std::sin(std::numbers::pi * static_cast<double>(mode + 1) / static_cast<double>(2 * intervals_)),
                  2);
}

double AxisModes::amplitude() const {
  return intervals_ == 0 ? 1 : std::sqrt(2 / static_cast<double>(intervals_));
}

std::vector<double> AxisModes::table(double first, double step, Index count) const {
  std::vector<double> values(smooth_ > 0 ? count * smooth_modes : 0);
  double const height = amplitude();
  for (Index place = 0; place < count; ++place)
    for (int mode = 0; mode < smooth_; ++mode) {
      double const turn = std::numbers::pi * (mode + 1) * (first + step * static_cast<double>(place));
      values[place * smooth_modes + mode] =
          intervals_ == 0 ? 1 : height * std::sin(turn / static_cast<double>(intervals_));
    }
  return values;
}

}  // namespace granary::jacobi
