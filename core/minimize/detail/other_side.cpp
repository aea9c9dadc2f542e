#include "core/minimize/detail/other_side.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/minimize/detail/descent.hpp"

namespace granary::minimize::detail {
namespace {

/// Here but for one parameter, if the objective is less than three standard deviations higher there.
std::optional<Point> within_reach(Position& position, std::size_t i, double value) {
  auto point = std::isfinite(value) ? position.with(i, value) : std::nullopt;
  return point && point->at.value < position.here().at.value + 9 * position.unit() ? point : std::nullopt;
}

/// Where the objective has risen by nearly three standard deviations, with the others held.
std::optional<Point> well_inside(Position& position, std::size_t i, double sign, double error) {
  auto const& p = position.parameters()[i];
  auto const& here = position.here();
  double distance = error > 0 ? 3 * error : 8 * position.unit() / std::abs(here.at.gradient[i]);
  if (!std::isfinite(distance)) distance = position.size(i);
  distance = std::min(distance, (sign > 0 ? p.upper - here.values[i] : here.values[i] - p.lower) / 2);
  for (int tries = 0; tries < 20; ++tries, distance /= 2)
    if (auto point = within_reach(position, i, here.values[i] + sign * distance)) return point;
  return std::nullopt;
}

bool is_near_zero(Parameter const& p, double error) {
  return p.lower < 0 && p.upper > 0 && std::abs(p.value) < 3 * error;
}

bool is_near_limit(Parameter const& p, double error) {
  return std::min(p.value - p.lower, p.upper - p.value) <= 3 * error;
}

/// The points from which to look. A 0 that serves as a limit becomes one.
std::array<std::optional<Point>, 3> other_sides(Position& position, std::size_t i, double error) {
  Parameter const p = position.parameters()[i];
  bool const ends_at_zero =
      is_near_zero(p, error) && !position.with(i, std::max(std::min(p.value, 0.0) - error, p.lower));
  if (!ends_at_zero && !is_near_limit(p, error)) return {};
  if (ends_at_zero && p.value >= 0) position.set_lower_limit(i, 0);
  double const sign = ends_at_zero || p.value - p.lower <= p.upper - p.value ? 1 : -1;
  double const limit = ends_at_zero ? 0 : sign > 0 ? p.lower : p.upper;
  return {sign * (p.value - limit) > 0 ? position.with(i, limit) : std::nullopt, well_inside(position, i, sign, error),
          within_reach(position, i, sign > 0 ? p.upper : p.lower)};
}

}  // namespace

std::optional<std::vector<Parameter>> lower_on_other_side(Objective const& objective, std::vector<Parameter> parameters,
                                                          Result& best, std::size_t which, Options const& options) {
  for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].value = best.values[i];
  auto limited = parameters;
  for (std::size_t const i : best.held_at_zero) limited[i].lower = 0;
  auto const& p = limited[which];
  double const error = best.errors[which];
  if (p.fixed || p.lower == p.upper || !(is_near_zero(p, error) || is_near_limit(p, error))) return std::nullopt;

  Position position(objective, limited, options);
  double to_beat = best.minimum - 1e-3 * position.unit();
  std::vector<double> lowest;
  for (auto& start : other_sides(position, which, error)) {
    if (!start) continue;
    position.move_to(std::move(*start));
    position.hold(which);
    Descent(position).run();
    position.release(which);
    Descent(position).run();
    if (!(position.here().at.value < to_beat)) continue;
    to_beat = position.here().at.value;
    lowest = position.here().values;
  }
  best.evaluations += position.evaluations();
  if (lowest.empty()) return std::nullopt;
  for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].value = lowest[i];
  return parameters;
}

}  // namespace granary::minimize::detail
