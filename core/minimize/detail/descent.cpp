#include "core/minimize/detail/descent.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/minimize/detail/cholesky.hpp"
#include "core/minimize/detail/curvature.hpp"
#include "core/runtime/host/numbers.hpp"

namespace granary::minimize::detail {
namespace {

// Estimated distances to the minimum, as the fall that remains in units of one standard deviation's rise.
constexpr double near = 1e-6;
constexpr double arrived = 1e-14;
// Enough to get past a degenerate curvature, and too little to change any other step.
constexpr double least_damping = 1e-13;

/// Without the entries of fixed parameters, which may be anything.
Symmetric among_free(Symmetric matrix, std::vector<Parameter> const& parameters) {
  if (std::none_of(parameters.begin(), parameters.end(), [](auto const& p) { return p.fixed; })) return matrix;
  Symmetric rest(matrix.size());
  for (std::size_t i = 0; i < matrix.size(); ++i)
    for (auto const& [j, value] : matrix.row(i))
      if (j <= i && !parameters[i].fixed && !parameters[j].fixed) rest.add(i, j, value);
  return rest;
}

bool is_finite(Symmetric const& matrix) {
  for (std::size_t i = 0; i < matrix.size(); ++i)
    for (auto const& entry : matrix.row(i))
      if (!std::isfinite(entry.value)) return false;
  return true;
}

}  // namespace

Descent::Descent(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
                 double first_damping)
    : objective_(objective),
      parameters_(parameters),
      options_(options),
      first_damping_(first_damping),
      scale_(parameters.size()),
      peak_(parameters.size()),
      nudged_(parameters.size()) {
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
  own_curvature_ = point.at.curvature.size() == 0;
  if (point.at.gradient.size() != n || (!own_curvature_ && point.at.curvature.size() != n))
    throw InputError(fmt::format("the objective's gradient and curvature must cover all {} parameters", n));
  for (std::size_t i = 0; i < n; ++i)
    if (parameters_[i].fixed) point.at.gradient[i] = 0;
  point.at.curvature = among_free(std::move(point.at.curvature), parameters_);
  if (!runtime::all_finite(point.at.gradient) || !is_finite(point.at.curvature)) return std::nullopt;
  if (own_curvature_)
    point.at.curvature = here_.values.empty() ? guessed_curvature(point) : updated_curvature(here_, point);
  return point;
}

void Descent::move_to(Point next) {
  here_ = std::move(next);
  // The scale follows the curvature up at once and down slowly. A parameter whose effect fades is then not flung away
  // to where it has none, yet a poor start is forgotten.
  for (std::size_t i = 0; i < scale_.size(); ++i) {
    scale_[i] = std::max(0.5 * scale_[i], here_.at.curvature(i, i));
    peak_[i] = std::max(peak_[i], scale_[i]);
  }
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

double Descent::reach(std::size_t parameter) const {
  double const curvature = std::max(here_.at.curvature(parameter, parameter), 1e-4 * peak_[parameter]);
  double const size = std::max({std::abs(here_.values[parameter]), std::abs(parameters_[parameter].value), 1.0});
  return curvature > 0 ? std::min(std::sqrt(2 * unit() / curvature), 10 * size) : 0.1 * size;
}

Symmetric Descent::hessian() const {
  auto const& values = here_.values;
  auto below = values;
  auto above = values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (parameters_[i].fixed) continue;
    double const step = std::max(1e-3 * reach(i), 1e-11 * std::abs(values[i]));
    below[i] = std::max(values[i] - step, parameters_[i].lower);
    above[i] = std::min(values[i] + step, parameters_[i].upper);
  }
  return among_free(options_.hessian ? options_.hessian(values, below, above)
                                     : differenced_gradient(objective_, values, below, above),
                    parameters_);
}

std::optional<Descent::Step> Descent::step_from(Point const& point, double damping) const {
  std::size_t const n = parameters_.size();
  Symmetric const& guide = point.guide();
  std::vector<double> diagonal(n);
  for (std::size_t i = 0; i < n; ++i) {
    double const scale = std::max(damping > least_damping ? scale_[i] : 0, std::abs(guide(i, i)));
    diagonal[i] = scale > 0 ? damping * scale : 1;
  }
  // A parameter on a limit that the step would push outwards is held, and the step is found again without it.
  auto subset = movable(point);
  std::vector<double> uphill;
  auto const pushed_out = [&](std::size_t i) {
    return point.values[i] == (uphill[i] > 0 ? parameters_[i].lower : parameters_[i].upper) && uphill[i] != 0;
  };
  do {
    Cholesky const factor(guide, subset, diagonal);
    if (factor.dependent()) return std::nullopt;
    uphill = factor.solve(point.at.gradient);
  } while (std::erase_if(subset, pushed_out) > 0);

  Step step{difference(point.values, uphill), 0, 0, false};
  for (std::size_t i = 0; i < n; ++i)
    step.values[i] = std::clamp(step.values[i], parameters_[i].lower, parameters_[i].upper);
  auto const taken = difference(step.values, point.values);
  step.predicted_fall = -dot(taken, point.at.gradient) - dot(taken, times(guide, taken)) / 2;
  step.unlimited_fall = dot(uphill, point.at.gradient) / 2;
  double length = 0;
  double size = 0;
  for (std::size_t i = 0; i < n; ++i) {
    length += std::abs(guide(i, i)) * uphill[i] * uphill[i];
    size += std::abs(guide(i, i)) * point.values[i] * point.values[i];
  }
  step.within_rounding = length <= 1e-22 * size;
  return step;
}

// A perfect fit leaves only rounding, which no step reduces, and no scale by which to call the minimum near.
bool Descent::within(double distance) const {
  auto const bold = step_from(here_, least_damping);
  return bold && (bold->unlimited_fall <= distance * unit() || bold->within_rounding);
}

// Near the minimum, rounding hides the fall of the objective long before it spoils the gradient. So the last steps are
// judged by the distance that the gradient gives.
void Descent::polish() {
  for (int round = 0; round < 30; ++round) {
    auto const step = step_from(here_, least_damping);
    if (!step || step->unlimited_fall <= arrived * unit()) return;
    auto next = evaluate(step->values);
    if (!next || next->at.value > here_.at.value + near * unit() + 1e-9 * std::abs(here_.at.value)) return;
    next->hessian = here_.hessian;
    auto const after = step_from(*next, least_damping);
    if (!after || !(after->unlimited_fall < step->unlimited_fall)) return;
    move_to(std::move(*next));
  }
}

Descent::End Descent::descend(bool by_hessian) {
  double damping = first_damping_;
  double growth = 2;
  int creeping = 0;  // steps in a row that gained next to nothing
  while (damping < 1e30 && (by_hessian || creeping < 8)) {
    if (by_hessian && here_.hessian.size() == 0) here_.hessian = hessian();
    if (within((own_curvature_ ? 1e-4 : 1) * near)) return End::arrived;
    if (evaluations_ >= options_.max_evaluations) return End::exhausted;
    auto const step = step_from(here_, damping);
    if (step && step->values == here_.values) break;
    auto next = step && step->predicted_fall > 0 ? evaluate(step->values) : std::nullopt;
    double const fall = next ? here_.at.value - next->at.value : 0;
    double const gain = next ? fall / step->predicted_fall : 0;
    if (gain > 1e-4) {
      move_to(std::move(*next));
      creeping = fall < 1e-3 * unit() && gain < 0.9 && !own_curvature_ ? creeping + 1 : 0;
      damping = std::max(2 * least_damping, damping * std::max(0.1, 1 - std::pow(2 * gain - 1, 3)));
      growth = 2;
    } else {
      damping *= growth;
      growth *= 2;
    }
  }
  return End::stalled;
}

// A Gaussian's width of 0 has no slope, whether or not it is the best width, and a limit of 0 leads steps just there.
bool Descent::leave_blind_spot() {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    auto const& p = parameters_[i];
    if (p.fixed || nudged_[i] || here_.at.curvature(i, i) > 0) continue;
    nudged_[i] = true;
    auto values = here_.values;
    values[i] = std::clamp(values[i] + (values[i] < p.upper ? 0.01 : -0.01) * reach(i), p.lower, p.upper);
    auto next = evaluate(values);
    if (!next || !(next->at.value < here_.at.value - 1e-13 * std::abs(here_.at.value))) continue;
    move_to(std::move(*next));
    return true;
  }
  return false;
}

std::string Descent::run(bool polished) {
  End end = End::arrived;
  do {
    end = descend(false);
    // Where a parameter's first-order effect vanishes at the minimum, so does its curvature, but not its Hessian.
    if (end == End::stalled && !within(100 * near)) end = descend(true);
    if (end == End::exhausted) return fmt::format("no minimum within {} evaluations", evaluations_);
  } while (leave_blind_spot());
  if (polished || end == End::stalled) polish();
  return within(100 * near) ? "" : "no step lowers the objective, although its gradient is not zero";
}

}  // namespace granary::minimize::detail
