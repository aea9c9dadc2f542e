// The rules by which a formula's integrals are taken. They are the same for all bins and parameters, so that a
// statistic is smooth and its derivatives are exact.
#pragma once

#include <vector>

namespace granary::fit {

enum class Rule {
  bin,      ///< for what is smooth: Gauss's three points on equal panels
  general,  ///< tanh-sinh, which also takes singularities at the ends
};

/// Between 0 and 1. The weights of a rule add up to 1.
struct QuadraturePoint {
  double place, weight;
};

/// Each refinement doubles the points: there are 3 to 384 in a bin, and 25 to 3073 otherwise.
inline constexpr int finest_refinement = 7;

std::vector<QuadraturePoint> quadrature(Rule rule, int refinement);

}  // namespace granary::fit
