#include <algorithm>
#include <cmath>
#include <granary/minimize.hpp>

#include "core/minimize/detail/descent.hpp"

namespace granary::minimize {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// The objective along one parameter, with the others at their best.
class Profile {
 public:
  Profile(Objective const& objective, std::vector<Parameter> parameters, Result const& best, std::size_t which,
          Options const& options)
      : objective_(objective),
        parameters_(std::move(parameters)),
        best_(best),
        which_(which),
        options_(options),
        valley_(parameters_.size()) {
    parameters_[which].fixed = true;
    for (std::size_t const i : best.held_at_zero) parameters_[i].lower = 0;
    double const* const row = &best.covariance[which * valley_.size()];
    for (std::size_t i = 0; i < valley_.size() && row[which] > 0; ++i) valley_[i] = row[i] / row[which];
    valley_[which] = 1;
  }

  /// The offset at which the profile has risen by one standard deviation, on the side `sign`.
  double crossing(double sign) {
    auto const& parameter = parameters_[which_];
    double const value = best_.values[which_];
    double const room = std::abs((sign > 0 ? parameter.upper : parameter.lower) - value);
    double distance = best_.errors[which_] > 0 ? best_.errors[which_] : 1e-3 * std::max(std::abs(value), 1.0);
    double inside = 0;
    double outside = infinity;
    double last_distance = 0;
    double last_rise = 0;
    for (int round = 0; round < 60 && room > 0; ++round) {
      distance = std::min(distance, room);
      double const rise = deviations(sign * distance);
      if (std::isnan(rise)) return unknown;
      if (rise < 1 && distance == room) return sign * room;
      (rise < 1 ? inside : outside) = distance;
      // The root of the rise is nearly linear, so the secant is nearly exact.
      double next = distance + (1 - rise) * (distance - last_distance) / (rise - last_rise);
      if (std::abs(rise - 1) < 1e-3 && std::abs(next / distance - 1) < 0.01) return sign * std::min(next, room);
      if (!(next > inside && next < std::min(outside, 4 * distance)))
        next = outside < infinity ? (inside + outside) / 2 : 4 * distance;
      if (outside - inside < 1e-4 * inside) return sign * next;
      last_distance = distance;
      last_rise = rise;
      distance = next;
    }
    return room > 0 ? unknown : 0;
  }

 private:
  /// The root of the rise at an offset; infinite where the objective is undefined, and NaN at a lower minimum or
  /// where there is none.
  double deviations(double offset) {
    for (double const follow : {1.0, 0.0}) {
      for (std::size_t i = 0; i < valley_.size(); ++i)
        parameters_[i].value = std::clamp(best_.values[i] + (i == which_ ? 1 : follow) * valley_[i] * offset,
                                          parameters_[i].lower, parameters_[i].upper);
      try {
        detail::Position position(objective_, parameters_, options_);
        bool const is_exhausted = detail::Descent(position).run() == detail::Descent::End::exhausted;
        for (std::size_t i = 0; i < valley_.size(); ++i)
          valley_[i] = (position.here().values[i] - best_.values[i]) / offset;
        double const unit = options_.degrees_of_freedom > 0 ? best_.minimum / options_.degrees_of_freedom : 1;
        double const rise = (position.here().at.value - best_.minimum) / unit;
        // An unfinished descent shows only that the profile is no higher.
        return rise < -0.01 || (is_exhausted && rise >= 1) ? unknown : std::sqrt(std::max(rise, 0.0));
      } catch (InputError const&) {
        continue;  // undefined along the valley's tangent, but perhaps not with the others where they were
      }
    }
    return infinity;
  }

  Objective const& objective_;
  std::vector<Parameter> parameters_;
  Result const& best_;
  std::size_t which_;
  Options const& options_;
  std::vector<double> valley_;  ///< how far each parameter moves for a unit move of this one
};

}  // namespace

Interval profile(Objective const& objective, std::vector<Parameter> const& parameters, Result const& best,
                 std::size_t which, Options const& options) {
  if (!best.converged || best.values.size() != parameters.size() || which >= parameters.size())
    throw InputError("a profile starts from a converged result for the same parameters");
  if (parameters[which].fixed) return {};
  if (std::isnan(best.errors[which])) return {unknown, unknown};
  return {Profile(objective, parameters, best, which, options).crossing(-1),
          Profile(objective, parameters, best, which, options).crossing(1)};
}

}  // namespace granary::minimize
