#include "core/minimize/host/gradients.hpp"

#include <limits>
#include <numeric>

namespace granary::minimize {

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

std::vector<double> plus(std::vector<double> a, double factor, std::span<double const> b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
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

}  // namespace granary::minimize
