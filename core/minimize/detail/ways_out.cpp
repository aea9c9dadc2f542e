#include "core/minimize/detail/ways_out.hpp"

#include <algorithm>
#include <cmath>

#include "core/minimize/detail/cholesky.hpp"
#include "core/minimize/host/gradients.hpp"

namespace granary::minimize::detail {
namespace {

/// Tries `length` times the direction, and then ever less. Moves to the lowest point, if that is clearly below here.
bool move_along(Position& position, std::span<double const> direction, double length, double shrink, int tries) {
  double const least_fall = position.noise() + 1e-10 * position.unit();
  double lowest = position.here().at.value - least_fall;
  std::optional<Point> best;
  for (int k = 0; k < tries; ++k, length *= shrink) {
    auto point = position.along(direction, length);
    if (point && point->at.value < lowest) {
      lowest = point->at.value;
      best = std::move(point);
    } else if (best) {
      break;
    }
  }
  if (best) position.move_to(std::move(*best));
  return best.has_value();
}

/// With a second derivative of -2 units along it; nothing if the Hessian is positive, as far as its noise lets one see.
std::optional<std::vector<double>> downward_direction(Position const& position, Symmetric const& hessian) {
  auto const& here = position.here();
  auto const subset = position.movable(here);
  std::vector<double> weights(hessian.size());
  for (std::size_t const i : subset) {
    weights[i] = std::max(std::abs(hessian(i, i)), position.guesses_curvature() ? 0 : here.at.curvature(i, i));
    if (weights[i] == 0) weights[i] = position.unit() / std::pow(position.size(i), 2);
  }
  // The least shift that makes the matrix positive lies just beyond its lowest eigenvalue, so inverse iteration with
  // that shift finds the eigenvector.
  constexpr double first_shift = 1e-7;
  for (double shift = first_shift; shift < 1e30; shift *= 2) {
    Cholesky const factor(hessian, subset, plus(std::vector<double>(weights.size()), shift, weights));
    if (!factor.dependent().empty()) continue;
    if (shift == first_shift) break;
    std::vector<double> direction(weights.size());
    for (std::size_t const i : subset) direction[i] = std::cos(2.4 * static_cast<double>(i)) / std::sqrt(weights[i]);
    for (int round = 0; round < 20; ++round) {
      for (std::size_t const i : subset) direction[i] *= shift * weights[i];
      direction = factor.solve(direction);
    }
    double const bend = dot(direction, times(hessian, direction));
    if (!(bend < 0)) break;
    return plus(std::vector<double>(weights.size()), std::sqrt(-2 * position.unit() / bend), direction);
  }
  return std::nullopt;
}

}  // namespace

bool leave_blind_limits(Position& position) {
  auto const& here = position.here();
  bool has_moved = false;
  for (std::size_t i = 0; i < here.values.size(); ++i) {
    auto const& p = position.parameters()[i];
    bool const is_singular = std::binary_search(here.singular.begin(), here.singular.end(), i);
    bool const is_on_limit = here.values[i] == p.lower || here.values[i] == p.upper;
    if (position.stays(i) || here.at.gradient[i] != 0 || !(is_singular || is_on_limit)) continue;
    for (double const sign : {1.0, -1.0}) {
      if (here.values[i] == (sign > 0 ? p.upper : p.lower)) continue;
      std::vector<double> direction(here.values.size());
      direction[i] = sign;
      if (!move_along(position, direction, position.size(i), is_singular ? 0.03 : 0.1, 10)) continue;
      has_moved = true;
      break;
    }
  }
  return has_moved;
}

bool vary_idle_parameter(Position& position, std::size_t idle) {
  auto const& p = position.parameters()[idle];
  Point const before = position.here();
  auto const subset = position.movable(before);
  if (std::ssize(subset) == std::count_if(position.parameters().begin(), position.parameters().end(),
                                          [](auto const& each) { return !each.fixed; }))
    return false;
  bool const has_range = std::isfinite(p.upper - p.lower);
  for (int const k : {0, -1, 1, -2, 2}) {
    double const value = has_range ? std::lerp(p.lower, p.upper, 0.5 + 0.25 * k) : std::ldexp(p.value, k);
    auto point = position.with(idle, std::clamp(value, p.lower, p.upper));
    if (!point || point->at.value > before.at.value + position.noise()) continue;
    position.move_to(std::move(*point));
    auto const& here = position.here();
    auto const is_released = [&](std::size_t i) {
      return !std::binary_search(subset.begin(), subset.end(), i) &&
             std::abs(here.at.gradient[i]) * position.reach(i, here.at.curvature(i, i)) > 0.01 * position.unit();
    };
    auto const now = position.movable(here);
    if (std::any_of(now.begin(), now.end(), is_released) || leave_blind_limits(position)) return true;
    position.move_to(before);
  }
  return false;
}

bool leave_saddle(Position& position, Symmetric const& hessian) {
  auto const direction = downward_direction(position, hessian);
  if (!direction) return false;
  double const downhill = dot(*direction, position.here().at.gradient) > 0 ? -1 : 1;
  return move_along(position, *direction, 8 * downhill, 0.4, 12) ||
         move_along(position, *direction, -8 * downhill, 0.4, 12);
}

}  // namespace granary::minimize::detail
