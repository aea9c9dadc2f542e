#include "core/minimize/detail/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/minimize/detail/ways_out.hpp"
#include "core/minimize/host/gradients.hpp"

namespace granary::minimize::detail {
namespace {

constexpr char const* no_effect = "it has no effect, or the same as other parameters";

}  // namespace

Search::Search(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
               double first_damping)
    : parameters_(parameters),
      options_(options),
      position_(objective, parameters, options),
      here_(position_.here()),
      descent_(position_, first_damping) {}

Result Search::run() {
  for (int round = 0; round < 40 && !descent_.is_crawling(); ++round) {
    auto const end = descent_.run(trusts_valleys_);
    if (end == Descent::End::exhausted) break;
    if (auto result = examine(end)) return std::move(*result);
    was_misled_ = true;
  }
  return no_minimum(fmt::format("no minimum within {} evaluations", position_.evaluations()));
}

Result Search::errors_at_start() {
  return result_of(options_.errors_from_curvature ? Inverse(position_) : Inverse(position_, position_.hessian()));
}

std::vector<std::size_t> Search::negative_parameters_at_edge() {
  auto subset = position_.movable(here_);
  std::erase_if(subset, [&](std::size_t i) {
    return !(here_.values[i] < 0 && parameters_[i].value >= 0 && here_.at.gradient[i] > 0 && descent_.is_at_edge(i));
  });
  return subset;
}

std::optional<Result> Search::examine(Descent::End end) {
  bool const is_polished = end != Descent::End::degenerate && descent_.polish();
  bool const was_easy = is_polished && !was_misled_ && !descent_.needed_hessian();
  auto const idle = idle_parameters();
  for (std::size_t const i : idle)
    if (!position_.is_exhausted() && vary_idle_parameter(position_, i)) return std::nullopt;
  // The curvature cannot tell a saddle from a minimum, but its steps end on one only by symmetry.
  if (options_.errors_from_curvature && was_easy && idle.empty() && !may_be_held_by_symmetry())
    return result_of(Inverse(position_));

  auto const hessian = position_.hessian();
  if (leave_saddle(position_, hessian) || move_onto_limit(hessian)) return std::nullopt;
  Inverse const inverse(position_, hessian);
  if (inverse.undetermined() && end == Descent::End::degenerate) {
    trusts_valleys_ = false;
    return std::nullopt;
  }
  if (distance(inverse, here_) > near * position_.unit() && step_by(inverse)) return std::nullopt;
  if (!is_stationary(inverse))
    return no_minimum("no step lowers the objective, but its gradient shows that this is no minimum");
  return idle.empty() ? conclude(inverse, was_easy) : conclude_without(idle, hessian);
}

std::optional<Result> Search::conclude_without(std::vector<std::size_t> const& idle, Symmetric const& hessian) {
  auto const causes = with_causes(idle);
  for (auto const& each : causes)
    if (each.cause.empty()) return undetermined(each.parameter, no_effect);
  for (std::size_t const i : idle) position_.hold(i);
  auto result = conclude(Inverse(position_, hessian), false);
  for (std::size_t const i : idle) position_.release(i);
  if (!result || !result->converged) return result;
  for (std::size_t const i : idle) result->errors[i] = std::numeric_limits<double>::quiet_NaN();
  result->idle = causes;
  return result;
}

// At a stationary point.
std::optional<Result> Search::conclude(Inverse const& inverse, bool was_easy) {
  auto const subset = position_.movable(here_);
  if (!was_easy || distance(inverse, here_) > 100 * exact * position_.unit()) polish_by(inverse);
  if (position_.movable(here_) != subset) return std::nullopt;
  if (options_.errors_from_curvature && !inverse.concave()) {
    // A curvature that still points away from this minimum misses an effect of second order, and cannot give errors.
    Inverse const plain(position_);
    if (!plain.undetermined() && is_stationary(plain)) return confirmed(result_of(plain));
  }
  return was_easy ? result_of(inverse) : confirmed(result_of(inverse));
}

// Symmetry keeps a parameter where it started, or two of them alike.
bool Search::may_be_held_by_symmetry() const {
  auto const subset = position_.movable(here_);
  auto const has_stayed = [&](std::size_t i) {
    return std::abs(here_.values[i] - parameters_[i].value) <= 1e-3 * position_.reach(i, here_.at.curvature(i, i));
  };
  return std::any_of(subset.begin(), subset.end(), has_stayed) || !dependent_in_curvature(position_).empty();
}

// Those that have no effect at all, even if they are on a limit.
std::vector<std::size_t> Search::idle_parameters() {
  std::vector<std::size_t> idle;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    auto const& p = position_.parameters()[i];
    bool const has_no_slope =
        here_.at.gradient[i] == 0 && (here_.at.curvature(i, i) == 0 || position_.guesses_curvature());
    if (p.fixed || p.lower == p.upper || !has_no_slope) continue;
    double const step = (here_.values[i] < p.upper ? 0.5 : -0.5) * position_.size(i);
    auto const probe = position_.with(i, std::clamp(here_.values[i] + step, p.lower, p.upper));
    if (probe && probe->at.value == here_.at.value) idle.push_back(i);
  }
  return idle;
}

// As a stretched exponent at a rate of 0, they may owe that to parameters on limits. Those are moved off their limits
// one after the other, since it can take several. An idle parameter that never gets a slope has no cause.
std::vector<Idle> Search::with_causes(std::vector<std::size_t> const& idle) {
  std::vector<Idle> found;
  found.reserve(idle.size());
  auto values = here_.values;
  auto const move_off_limit = [&](std::size_t i) {
    auto const& p = position_.parameters()[i];
    bool const is_singular = std::binary_search(here_.singular.begin(), here_.singular.end(), i);
    if (p.fixed || (values[i] != p.lower && values[i] != p.upper && !is_singular)) return false;
    values[i] = std::clamp(values[i] + (values[i] == p.upper ? -0.01 : 0.01) * position_.size(i), p.lower, p.upper);
    return true;
  };
  for (std::size_t const i : idle) {
    found.push_back({i, ""});
    move_off_limit(i);
  }
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (std::binary_search(idle.begin(), idle.end(), i) || !move_off_limit(i)) continue;
    auto const probe = position_.evaluate(values);
    if (!probe) values[i] = here_.values[i];
    for (auto& each : found)
      if (probe && each.cause.empty() && probe->at.gradient[each.parameter] != 0) each.cause = parameters_[i].name;
  }
  return found;
}

double Search::distance(Inverse const& inverse, Point const& point) const {
  return dot(point.at.gradient, inverse.solve(point.at.gradient)) / 2;
}

bool Search::is_stationary(Inverse const& inverse) const {
  double const fall = distance(inverse, here_);
  return fall <= acceptable * position_.unit() || position_.is_negligible(inverse.solve(here_.at.gradient)) ||
         fall <= position_.noise();
}

// Newton's step, or as much of it as leads down. It ends at the first limit in its way, since a narrow valley cannot
// be followed with one parameter held back.
bool Search::step_by(Inverse const& inverse) {
  auto const uphill = inverse.solve(here_.at.gradient);
  double length = 1;
  for (std::size_t i = 0; i < uphill.size(); ++i) {
    auto const& p = position_.parameters()[i];
    double const room = uphill[i] > 0 ? here_.values[i] - p.lower : p.upper - here_.values[i];
    if (room > 0 && length * std::abs(uphill[i]) > room) length = (1 + 1e-14) * room / std::abs(uphill[i]);
  }
  for (int tries = 0; tries < 12; ++tries, length /= 3) {
    auto next = position_.along(uphill, -length);
    if (!next) continue;
    double const least_fall = position_.meets_new_limit(*next) ? -position_.noise() : position_.noise();
    if (!(here_.at.value - next->at.value > least_fall)) continue;
    position_.move_to(std::move(*next));
    return true;
  }
  return false;
}

void Search::polish_by(Inverse const& inverse) {
  for (int round = 0; round < 10 && distance(inverse, here_) > exact * position_.unit(); ++round) {
    auto next = position_.along(inverse.solve(here_.at.gradient), -1);
    if (!next || next->at.value > here_.at.value + near * position_.unit() + position_.noise() ||
        !(distance(inverse, *next) < distance(inverse, here_)))
      return;
    position_.move_to(std::move(*next));
  }
}

// Steps get ever closer to a limit at which the slope vanishes, but never onto it.
bool Search::move_onto_limit(Symmetric const& hessian) {
  for (std::size_t const i : position_.movable(here_))
    for (double const limit : {position_.parameters()[i].lower, position_.parameters()[i].upper}) {
      double const room = std::abs(here_.values[i] - limit);
      if (room == 0 || !(room < 3e-3 * position_.reach(i, std::abs(hessian(i, i))))) continue;
      auto next = position_.with(i, limit);
      if (!next || next->at.value > here_.at.value + position_.noise()) continue;
      auto const subset = position_.movable(*next);
      if (std::binary_search(subset.begin(), subset.end(), i)) continue;
      position_.move_to(std::move(*next));
      return true;
    }
  return false;
}

// On the way to infinity the slope may fade faster than the second derivative, which looks like a minimum with a huge
// error. So the objective must really rise on both sides, a tenth of such an error away.
std::optional<Result> Search::confirmed(Result result) {
  if (!result.converged) return result;
  std::size_t const n = parameters_.size();
  auto subset = position_.movable(here_);
  auto const vagueness = [&](std::size_t i) { return result.errors[i] / std::abs(here_.values[i]); };
  std::erase_if(subset, [&](std::size_t i) { return !(vagueness(i) > 1); });
  std::stable_sort(subset.begin(), subset.end(),
                   [&](std::size_t a, std::size_t b) { return vagueness(a) > vagueness(b); });
  if (subset.size() > 20) subset.erase(subset.begin() + 20, subset.end());
  for (std::size_t const i : subset)
    for (double const sign : {1.0, -1.0}) {
      auto probe = position_.along(std::span(result.covariance).subspan(i * n, n), 0.1 * sign / result.errors[i]);
      if (!probe || probe->values[i] == here_.values[i]) continue;
      double const rise = probe->at.value - here_.at.value;
      bool const is_cut_short = position_.meets_new_limit(*probe);
      if (rise < -(is_cut_short ? 0 : acceptable * position_.unit()) - position_.noise()) {
        position_.move_to(std::move(*probe));
        return std::nullopt;
      }
      if (!is_cut_short && rise < acceptable * position_.unit() - position_.noise())
        return undetermined(i, fmt::format("any {} value fits as well", sign > 0 ? "higher" : "lower"));
    }
  result.evaluations = position_.evaluations();
  return result;
}

Result Search::result_of(Inverse const& inverse) const {
  if (auto const i = inverse.undetermined()) return undetermined(*i, no_effect);
  if (auto const i = inverse.concave())
    return failure("the end point is no minimum: the Hessian is not positive along " + parameters_[*i].name);
  Result result = failure("");
  result.converged = true;
  result.covariance = inverse.matrix();
  for (double& entry : result.covariance) entry *= 2 * position_.unit();
  std::size_t const n = parameters_.size();
  auto const subset = position_.movable(here_);
  for (std::size_t i = 0; i < n; ++i) {
    auto const& p = parameters_[i];
    result.errors[i] = std::sqrt(result.covariance[i * n + i]);
    if (!position_.stays(i) && p.lower < here_.values[i] && here_.values[i] < p.upper &&
        !std::binary_search(subset.begin(), subset.end(), i))
      result.held_at_zero.push_back(i);
  }
  return result;
}

Result Search::failure(std::string why) const {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  Result result;
  result.values = here_.values;
  for (auto const& p : parameters_) result.errors.push_back(p.fixed ? 0 : unknown);
  result.covariance.resize(parameters_.size() * parameters_.size(), unknown);
  result.minimum = here_.at.value;
  result.evaluations = position_.evaluations();
  result.failure = std::move(why);
  return result;
}

Result Search::undetermined(std::size_t parameter, std::string const& why) const {
  Result result = failure(fmt::format("the data do not determine {}: at {:g} {}", parameters_[parameter].name,
                                      here_.values[parameter], why));
  result.undetermined = parameter;
  return result;
}

Result Search::no_minimum(std::string const& what) {
  if (auto const i = position_.is_exhausted() ? std::nullopt : descent_.parameter_at_edge())
    return failure(fmt::format(
        "the objective still falls at {} = {:g}, but just beyond that it is undefined, as where a model of counts "
        "turns negative. Limit or fix the parameters so that this cannot happen",
        parameters_[*i].name, here_.values[*i]));
  std::size_t const i = descent_.most_restless();
  return failure(
      fmt::format("{}; the least settled parameter is {}, at {:g}", what, parameters_[i].name, here_.values[i]));
}

}  // namespace granary::minimize::detail
