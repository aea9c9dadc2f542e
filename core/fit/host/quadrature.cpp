#include "core/fit/host/quadrature.hpp"

#include <cmath>
#include <numbers>

namespace granary::fit {

std::vector<QuadraturePoint> quadrature(Rule rule, int refinement) {
  std::vector<QuadraturePoint> points;
  int const parts = 1 << refinement;
  if (rule == Rule::bin) {
    for (int panel = 0; panel < parts; ++panel)
      for (int const side : {-1, 0, 1})
        points.push_back({(panel + 0.5 + side * std::sqrt(0.15)) / parts, side == 0 ? 8.0 : 5.0});
  } else {
    // The outermost points are 2e-14 from the ends, so that they seldom round onto them.
    for (int k = -12 * parts; k <= 12 * parts; ++k) {
      double const s = k / (4.0 * parts);
      double const stretched = std::numbers::pi / 2 * std::sinh(s);
      points.push_back({1 / (1 + std::exp(-2 * stretched)), std::cosh(s) / std::pow(std::cosh(stretched), 2)});
    }
  }
  double total = 0;
  for (auto const& point : points) total += point.weight;
  for (auto& point : points) point.weight /= total;
  return points;
}

}  // namespace granary::fit
