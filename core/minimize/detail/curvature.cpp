#include "core/minimize/detail/curvature.hpp"

#include <algorithm>
#include <cmath>

namespace granary::minimize::detail {

Symmetric guessed_curvature(Point const& point) {
  Symmetric curvature(point.values.size());
  for (std::size_t i = 0; i < curvature.size(); ++i) {
    double const reach = 0.1 * (point.values[i] != 0 ? std::abs(point.values[i]) : 1);
    curvature.add(i, i, std::max(std::abs(point.at.gradient[i]), 1e-3 / reach) / reach);
  }
  return curvature;
}

Symmetric updated_curvature(Point const& from, Point const& to) {
  auto curvature = from.at.curvature;
  auto const s = difference(to.values, from.values);
  auto y = difference(to.at.gradient, from.at.gradient);
  auto const bs = times(curvature, s);
  double const sbs = dot(s, bs);
  if (!(sbs > 0)) return curvature;
  double const trust = dot(s, y) >= 0.2 * sbs ? 1 : 0.8 * sbs / (sbs - dot(s, y));
  for (std::size_t i = 0; i < s.size(); ++i) y[i] = trust * y[i] + (1 - trust) * bs[i];
  double const sy = dot(s, y);
  for (std::size_t i = 0; i < s.size(); ++i)
    for (std::size_t j = 0; j <= i; ++j) curvature.add(i, j, y[i] * y[j] / sy - bs[i] * bs[j] / sbs);
  return curvature;
}

}  // namespace granary::minimize::detail
