#include "core/minimize/detail/inverse.hpp"

#include <algorithm>
#include <cmath>

#include "core/minimize/host/gradients.hpp"

namespace granary::minimize::detail {
namespace {

// Pivots, relative to their diagonal entries, that have about four digits left. Differences are far noisier than sums.
constexpr double least_curvature_pivot = 1e-12;
constexpr double least_hessian_pivot = 1e-8;
// Below this, a valley's bend may come from the rounding of its direction alone.
constexpr double least_measured_pivot = 1e-26;

std::vector<std::size_t> without(std::vector<std::size_t> all, std::vector<std::size_t> const& some) {
  std::erase_if(all, [&](std::size_t i) { return std::find(some.begin(), some.end(), i) != some.end(); });
  return all;
}

/// Differences are too noisy to show that parameters depend on each other, but the curvature is exact. It does not see
/// an effect of second order.
std::vector<std::size_t> dependent_to_first_order(Position const& position) {
  auto dependent = dependent_in_curvature(position);
  std::erase_if(dependent, [&](std::size_t i) { return position.here().at.curvature(i, i) == 0; });
  return dependent;
}

/// The Hessian times a direction, from gradients `length` to either side. Next to a limit, one side must do.
std::optional<std::vector<double>> gradient_change(Position& position, std::span<double const> direction,
                                                   double length) {
  std::vector<double> change(direction.size());
  double span = 0;
  for (double const sign : {1.0, -1.0}) {
    auto const values = plus(position.here().values, sign * length, direction);
    bool is_inside = true;
    for (std::size_t i = 0; i < values.size(); ++i)
      is_inside =
          is_inside && values[i] >= position.parameters()[i].lower && values[i] <= position.parameters()[i].upper;
    auto const point = is_inside ? position.evaluate(values) : std::nullopt;
    change = plus(change, sign, (point ? *point : position.here()).at.gradient);
    span += point ? length : 0;
  }
  if (span == 0) return std::nullopt;
  for (double& entry : change) entry /= span;
  return change;
}

}  // namespace

std::vector<std::size_t> dependent_in_curvature(Position const& position) {
  if (position.guesses_curvature()) return {};
  auto const& here = position.here();
  return Cholesky(here.at.curvature, position.movable(here), std::vector<double>(here.values.size()),
                  least_curvature_pivot)
      .dependent();
}

Inverse::Inverse(Position& position) : Inverse(position, position.here().at.curvature, {}, least_curvature_pivot) {}

Inverse::Inverse(Position& position, Symmetric const& hessian)
    : Inverse(position, hessian, dependent_to_first_order(position), least_hessian_pivot) {}

Inverse::Inverse(Position& position, Symmetric const& matrix, std::vector<std::size_t> dependent, double least_pivot)
    : factor_(matrix, without(position.movable(position.here()), dependent), std::vector<double>(matrix.size()),
              least_pivot) {
  dependent.insert(dependent.end(), factor_.dependent().begin(), factor_.dependent().end());
  for (std::size_t const i : dependent) {
    auto valley = measure(position, matrix, i);
    if (!valley) {
      undetermined_ = i;
      return;
    }
    if (valley->bend < 0 && !concave_) concave_ = i;
    valleys_.push_back(std::move(*valley));
  }
}

// Short steps drown in rounding, so they grow until two in a row give the same bend. The longer one must cover a fair
// part of the error that follows from it, or that error would mean nothing.
std::optional<Inverse::Valley> Inverse::measure(Position& position, Symmetric const& matrix,
                                                std::size_t parameter) const {
  double const steepness = std::abs(matrix(parameter, parameter));
  double const value = position.here().values[parameter];
  // A perfect fit has errors as small as its rounding.
  double const unit = std::max(position.unit(), 1e-20 * steepness * value * value);
  std::vector<double> direction(matrix.size());
  direction[parameter] = 1;
  direction = difference(direction, factor_.solve(times(matrix, direction)));
  double length = 1e-4 * (steepness > 0 ? std::min(std::sqrt(2 * unit / steepness), 1e3 * position.size(parameter))
                                        : position.size(parameter));
  double last = 0;
  for (int round = 0; round < 24; ++round, length *= 8) {
    auto const change = gradient_change(position, direction, length);
    if (!change) break;
    auto const correction = solve(*change);
    double const bend = dot(direction, *change) - dot(correction, *change);
    direction = difference(direction, correction);
    double const rise = std::abs(bend) * length * length / 2 / unit;
    bool const agrees = std::abs(bend - last) < 0.02 * std::abs(bend);
    if (agrees && rise > 1e-4) {
      if (std::abs(bend) < least_measured_pivot * steepness) break;
      return Valley{direction, bend};
    }
    if (rise > 100) break;
    last = bend;
  }
  return std::nullopt;
}

std::vector<double> Inverse::solve(std::span<double const> right) const {
  auto x = factor_.solve(right);
  for (auto const& [direction, bend] : valleys_) x = plus(x, dot(direction, right) / std::abs(bend), direction);
  return x;
}

std::vector<double> Inverse::matrix() const {
  auto result = factor_.inverse();
  for (auto const& [direction, bend] : valleys_)
    for (std::size_t i = 0; i < direction.size(); ++i)
      for (std::size_t j = 0; j < direction.size(); ++j)
        result[i * direction.size() + j] += direction[i] * direction[j] / std::abs(bend);
  return result;
}

}  // namespace granary::minimize::detail
