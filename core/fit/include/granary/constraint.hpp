#pragma once

#include <string>

namespace granary::fit {

/// What is known of a parameter from elsewhere. It adds ((value - mean) / sigma)^2 to the statistic.
struct Constraint {
  std::string parameter;
  double mean = 0;
  double sigma = 1;
};

}  // namespace granary::fit
