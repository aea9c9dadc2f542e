#include "core/minimize/detail/position.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/minimize/detail/curvature.hpp"

namespace granary::minimize::detail {
namespace {

/// Without the rows and columns that are not wanted, which may hold anything.
Symmetric only(Symmetric matrix, std::vector<bool> const& wanted) {
  if (std::find(wanted.begin(), wanted.end(), false) == wanted.end()) return matrix;
  Symmetric rest(matrix.size());
  for (std::size_t i = 0; i < matrix.size(); ++i)
    for (auto const& [j, value] : matrix.row(i))
      if (j <= i && wanted[i] && wanted[j]) rest.add(i, j, value);
  return rest;
}

bool is_finite(Symmetric const& matrix) {
  for (std::size_t i = 0; i < matrix.size(); ++i)
    for (auto const& entry : matrix.row(i))
      if (!std::isfinite(entry.value)) return false;
  return true;
}

bool is_on_limit(Parameter const& parameter, double value) {
  return value == parameter.lower || value == parameter.upper;
}

}  // namespace

Position::Position(Objective const& objective, std::vector<Parameter> parameters, Options const& options)
    : objective_(objective), parameters_(std::move(parameters)), options_(options), held_(parameters_.size()) {
  std::vector<double> start(parameters_.size());
  std::transform(parameters_.begin(), parameters_.end(), start.begin(), [](auto const& p) { return p.value; });
  auto first = evaluate(start);
  if (!first) throw InputError("the objective or its gradient is not finite at the starting values");
  here_ = std::move(*first);
}

std::optional<Point> Position::evaluate(std::vector<double> values) {
  ++evaluations_;
  Point point{std::move(values), {}};
  point.at = objective_(point.values);
  auto& [value, gradient, curvature] = point.at;
  if (!std::isfinite(value)) return std::nullopt;
  std::size_t const n = parameters_.size();
  guesses_curvature_ = curvature.size() == 0;
  if (gradient.size() != n || (!guesses_curvature_ && curvature.size() != n))
    throw InputError(fmt::format("the objective's gradient and curvature must cover all {} parameters", n));
  std::vector<bool> counts(n);
  for (std::size_t i = 0; i < n; ++i) {
    counts[i] = !parameters_[i].fixed;
    if (counts[i] && !std::isfinite(gradient[i] + (guesses_curvature_ ? 0 : curvature(i, i)))) {
      if (point.values[i] != 0 && !is_on_limit(parameters_[i], point.values[i])) return std::nullopt;
      point.singular.push_back(i);
      counts[i] = false;
    }
    if (!counts[i]) gradient[i] = 0;
  }
  curvature = only(std::move(curvature), counts);
  if (!is_finite(curvature)) return std::nullopt;
  if (guesses_curvature_) curvature = here_.values.empty() ? guessed_curvature(point) : updated_curvature(here_, point);
  return point;
}

std::optional<Point> Position::along(std::span<double const> direction, double length) {
  auto values = plus(here_.values, length, direction);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) return std::nullopt;
    values[i] = std::clamp(values[i], parameters_[i].lower, parameters_[i].upper);
  }
  return evaluate(std::move(values));
}

std::optional<Point> Position::with(std::size_t parameter, double value) {
  auto values = here_.values;
  values[parameter] = value;
  return evaluate(std::move(values));
}

void Position::move_to(Point next) {
  here_ = std::move(next);
  ++moves_;
}

void Position::report(double fall) const {
  if (options_.progress) options_.progress({moves_, here_.at.value, fall / unit()});
}

std::vector<std::size_t> Position::movable(Point const& point) const {
  std::vector<std::size_t> subset;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    auto const& p = parameters_[i];
    double const slope = point.at.gradient[i];
    bool const is_pressed = (point.values[i] <= p.lower && slope >= 0) || (point.values[i] >= p.upper && slope <= 0);
    if (!stays(i) && !is_pressed && !std::binary_search(point.singular.begin(), point.singular.end(), i))
      subset.push_back(i);
  }
  return subset;
}

bool Position::meets_new_limit(Point const& point) const {
  for (std::size_t i = 0; i < parameters_.size(); ++i)
    if (point.values[i] != here_.values[i] && is_on_limit(parameters_[i], point.values[i])) return true;
  return false;
}

double Position::unit() const {
  return options_.degrees_of_freedom > 0 ? here_.at.value / options_.degrees_of_freedom : 1;
}

double Position::weighted_square(std::span<double const> values) const {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += here_.at.curvature(i, i) * values[i] * values[i];
  return sum;
}

// The first term is that of the sum itself. The second is that of large terms which cancel in each residual.
double Position::noise() const {
  return 1e-14 * std::abs(here_.at.value) + 1e-15 * std::sqrt(weighted_square(here_.values) * unit());
}

bool Position::is_negligible(std::span<double const> step) const {
  return weighted_square(step) <= 1e-22 * weighted_square(here_.values);
}

double Position::size(std::size_t parameter) const {
  double const known = std::max(std::abs(here_.values[parameter]), std::abs(parameters_[parameter].value));
  return known > 0 ? known : 1;
}

double Position::reach(std::size_t parameter, double curvature) const {
  return curvature > 0 ? std::sqrt(2 * unit() / curvature) : 0.1 * size(parameter);
}

// The steps are a thousandth of each parameter's reach. The curvature gives a first idea of that, and where the
// Hessian then shows it to be far out, the differences are taken again.
Symmetric Position::hessian() const {
  auto const& values = here_.values;
  auto const subset = movable(here_);
  std::vector<bool> is_movable(values.size());
  std::vector<double> steps(values.size());
  for (std::size_t const i : subset) {
    is_movable[i] = true;
    steps[i] = 1e-3 * std::min(reach(i, here_.at.curvature(i, i)), 10 * size(i));
  }
  for (int round = 0;; ++round) {
    auto below = values;
    auto above = values;
    for (std::size_t const i : subset) {
      auto const& p = parameters_[i];
      // The objective may bend sharply at a limit, so a step keeps clear of one that is close.
      double const room = std::min(values[i] - p.lower, p.upper - values[i]);
      double const step = std::max(std::clamp(0.01 * room, 1e-3 * steps[i], steps[i]), 1e-13 * std::abs(values[i]));
      below[i] = std::max(values[i] - step, p.lower);
      above[i] = std::min(values[i] + step, p.upper);
    }
    auto matrix = only(options_.hessian ? options_.hessian(values, below, above)
                                        : differenced_gradient(objective_, values, below, above),
                       is_movable);
    bool is_settled = true;
    for (std::size_t const i : subset) {
      double const bend = std::abs(matrix(i, i));
      double const better = std::isfinite(bend) ? 1e-3 * reach(i, bend) : 1e-3 * steps[i];
      bool const is_too_short = better > 300 * steps[i] && steps[i] < 1e-4 * std::max(size(i), 1.0);
      if (!is_too_short && !(bend != 0 && better < steps[i] / 30)) continue;
      steps[i] = std::min(better, 1e3 * steps[i]);
      is_settled = false;
    }
    if (is_settled || round == 3) return matrix;
  }
}

}  // namespace granary::minimize::detail
