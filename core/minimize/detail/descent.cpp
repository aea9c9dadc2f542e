#include "core/minimize/detail/descent.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/minimize/detail/cholesky.hpp"

namespace granary::minimize::detail {
namespace {

// Estimated distances to the minimum, as the fall that remains in units of one standard deviation's rise.
constexpr double near = 1e-6;
constexpr double arrived = 1e-14;
// Enough to get past a degenerate curvature, and too little to change any other step.
constexpr double least_damping = 1e-13;

double dot(std::span<double const> a, std::span<double const> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> times(std::span<double const> matrix, std::span<double const> vector) {
  std::vector<double> product(vector.size());
  for (std::size_t i = 0; i < vector.size(); ++i) product[i] = dot(vector, matrix.subspan(i * vector.size()));
  return product;
}

std::vector<double> difference(std::vector<double> a, std::span<double const> b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

bool all_finite(std::span<double const> values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
}

/// A first guess at the curvature, with which a step changes each parameter by about a tenth.
std::vector<double> guessed_curvature(Point const& point) {
  std::size_t const n = point.values.size();
  std::vector<double> curvature(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    double const reach = 0.1 * (point.values[i] != 0 ? std::abs(point.values[i]) : 1);
    curvature[i * n + i] = std::max(std::abs(point.at.gradient[i]), 1e-3 / reach) / reach;
  }
  return curvature;
}

/// BFGS, with Powell's damping to keep the matrix positive.
std::vector<double> updated_curvature(Point const& from, Point const& to) {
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
    for (std::size_t j = 0; j < s.size(); ++j) curvature[i * s.size() + j] += y[i] * y[j] / sy - bs[i] * bs[j] / sbs;
  return curvature;
}

}  // namespace

Descent::Descent(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
                 double first_damping)
    : objective_(objective),
      parameters_(parameters),
      options_(options),
      damping_(first_damping),
      scale_(parameters.size()) {
  std::vector<double> start(parameters.size());
  std::transform(parameters.begin(), parameters.end(), start.begin(), [](auto const& p) { return p.value; });
  auto first = evaluate(start);
  if (!first) throw InputError("the objective or its gradient is not finite at the starting values");
  move_to(std::move(*first));
}

std::optional<Point> Descent::evaluate(std::vector<double> values) {
  ++evaluations_;
  Point point{std::move(values), {}};
  point.at = objective_(point.values);
  if (!std::isfinite(point.at.value)) return std::nullopt;
  std::size_t const n = parameters_.size();
  own_curvature_ = point.at.curvature.empty();
  if (point.at.gradient.size() != n || (!own_curvature_ && point.at.curvature.size() != n * n))
    throw InputError(fmt::format("the objective's gradient and curvature must cover all {} parameters", n));
  for (std::size_t i = 0; i < n; ++i) {
    if (!parameters_[i].fixed) continue;
    point.at.gradient[i] = 0;
    for (std::size_t j = 0; j < n && !own_curvature_; ++j)
      point.at.curvature[i * n + j] = point.at.curvature[j * n + i] = 0;
  }
  if (!all_finite(point.at.gradient) || !all_finite(point.at.curvature)) return std::nullopt;
  if (own_curvature_)
    point.at.curvature = here_.values.empty() ? guessed_curvature(point) : updated_curvature(here_, point);
  return point;
}

void Descent::move_to(Point next) {
  here_ = std::move(next);
  // The scale follows the curvature up at once and down slowly. A parameter whose effect fades is then not flung away
  // to where it has none, yet a poor start is forgotten.
  std::size_t const n = scale_.size();
  for (std::size_t i = 0; i < n; ++i) scale_[i] = std::max(0.5 * scale_[i], here_.at.curvature[i * n + i]);
}

std::vector<std::size_t> Descent::movable(Point const& point) const {
  std::vector<std::size_t> subset;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    auto const& p = parameters_[i];
    double const slope = point.at.gradient[i];
    if (!p.fixed && !(point.values[i] <= p.lower && slope >= 0) && !(point.values[i] >= p.upper && slope <= 0))
      subset.push_back(i);
  }
  return subset;
}

double Descent::unit() const {
  return options_.degrees_of_freedom > 0 ? here_.at.value / options_.degrees_of_freedom : 1;
}

std::optional<Descent::Step> Descent::step_from(Point const& point, double damping) const {
  std::size_t const n = parameters_.size();
  std::vector<double> diagonal(n);
  for (std::size_t i = 0; i < n; ++i) {
    double const scale = damping > least_damping ? scale_[i] : point.at.curvature[i * n + i];
    diagonal[i] = scale > 0 ? damping * scale : 1;
  }
  // A parameter on a limit that the step would push outwards is held, and the step is found again without it.
  auto subset = movable(point);
  std::vector<double> uphill;
  auto const pushed_out = [&](std::size_t i) {
    return point.values[i] == (uphill[i] > 0 ? parameters_[i].lower : parameters_[i].upper) && uphill[i] != 0;
  };
  do {
    Cholesky const factor(point.at.curvature, subset, diagonal);
    if (factor.dependent()) return std::nullopt;
    uphill = factor.solve(point.at.gradient);
  } while (std::erase_if(subset, pushed_out) > 0);

  Step step{difference(point.values, uphill), 0, 0, false};
  for (std::size_t i = 0; i < n; ++i)
    step.values[i] = std::clamp(step.values[i], parameters_[i].lower, parameters_[i].upper);
  auto const taken = difference(step.values, point.values);
  step.predicted_fall = -dot(taken, point.at.gradient) - dot(taken, times(point.at.curvature, taken)) / 2;
  step.unlimited_fall = dot(uphill, point.at.gradient) / 2;
  double length = 0;
  double size = 0;
  for (std::size_t i = 0; i < n; ++i) {
    length += point.at.curvature[i * n + i] * uphill[i] * uphill[i];
    size += point.at.curvature[i * n + i] * point.values[i] * point.values[i];
  }
  step.within_rounding = length <= 1e-22 * size;
  return step;
}

double Descent::distance_to_minimum(Point const& point) const {
  auto const step = step_from(point, least_damping);
  return step ? step->unlimited_fall : std::numeric_limits<double>::infinity();
}

// Near the minimum, rounding hides the fall of the objective long before it spoils the gradient. So the last steps are
// judged by the distance that the gradient gives.
void Descent::polish() {
  for (int round = 0; round < 30; ++round) {
    auto const step = step_from(here_, least_damping);
    if (!step || step->unlimited_fall <= arrived * unit()) return;
    auto next = evaluate(step->values);
    double const leeway = near * unit() + 1e-9 * std::abs(here_.at.value);
    if (!next || next->at.value > here_.at.value + leeway || !(distance_to_minimum(*next) < step->unlimited_fall))
      return;
    move_to(std::move(*next));
  }
}

std::string Descent::run() {
  double growth = 2;
  while (damping_ < 1e30) {
    auto const bold = step_from(here_, least_damping);
    if (bold && (bold->unlimited_fall <= (own_curvature_ ? 1e-4 : 1) * near * unit() || bold->within_rounding)) break;
    if (evaluations_ >= options_.max_evaluations) return fmt::format("no minimum within {} evaluations", evaluations_);
    auto const step = step_from(here_, damping_);
    if (step && step->values == here_.values) break;
    auto next = step && step->predicted_fall > 0 ? evaluate(step->values) : std::nullopt;
    double const gain = next ? (here_.at.value - next->at.value) / step->predicted_fall : 0;
    if (gain > 1e-4) {
      move_to(std::move(*next));
      damping_ = std::max(2 * least_damping, damping_ * std::max(0.1, 1 - std::pow(2 * gain - 1, 3)));
      growth = 2;
    } else {
      damping_ *= growth;
      growth *= 2;
    }
  }
  polish();
  // A perfect fit leaves only rounding, which no step reduces, and no scale by which to call the minimum near.
  auto const last = step_from(here_, least_damping);
  if (last && (last->unlimited_fall <= 100 * near * unit() || last->within_rounding)) return {};
  return "no step lowers the objective, although its gradient is not zero";
}

}  // namespace granary::minimize::detail
