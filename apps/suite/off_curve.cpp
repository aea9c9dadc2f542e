#include "apps/suite/off_curve.hpp"

#include <cmath>

namespace granary::app {

std::optional<std::size_t> point_off_curve(std::vector<double> const& rates) {
  constexpr double least_share = 0.8;
  if (rates.size() < 2) return std::nullopt;
  std::size_t const last = rates.size() - 1;
  if (rates[last] < least_share * rates[last - 1]) return last;
  if (last >= 2 && rates[last - 1] < least_share * std::sqrt(rates[last - 2] * rates[last])) return last - 1;
  return std::nullopt;
}

}  // namespace granary::app
