#include "core/minimize/detail/curvature.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace granary::minimize::detail {

double dot(std::span<double const> a, std::span<double const> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> times(Symmetric const& matrix, std::span<double const> vector) {
  std::vector<double> product(vector.size());
  for (std::size_t i = 0; i < vector.size(); ++i)
    for (auto const& [column, value] : matrix.row(i)) product[i] += value * vector[column];
  return product;
}

std::vector<double> difference(std::vector<double> a, std::span<double const> b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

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

Symmetric differenced_gradient(Objective const& objective, std::span<double const> values,
                               std::span<double const> below, std::span<double const> above) {
  std::size_t const n = values.size();
  Symmetric hessian(n);
  for (std::size_t i = 0; i < n; ++i) {
    if (below[i] == above[i]) continue;
    auto const gradient_at = [&](double value) {
      std::vector<double> moved(values.begin(), values.end());
      moved[i] = value;
      auto gradient = objective(moved).gradient;
      gradient.resize(n, std::numeric_limits<double>::quiet_NaN());
      return gradient;
    };
    auto const change = difference(gradient_at(above[i]), gradient_at(below[i]));
    for (std::size_t j = 0; j < n; ++j) hessian.add(i, j, (i == j ? 1 : 0.5) * change[j] / (above[i] - below[i]));
  }
  return hessian;
}

}  // namespace granary::minimize::detail
