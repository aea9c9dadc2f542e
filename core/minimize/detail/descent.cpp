#include "core/minimize/detail/descent.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/minimize/detail/cholesky.hpp"
#include "core/minimize/detail/inverse.hpp"
#include "core/minimize/detail/ways_out.hpp"
#include "core/minimize/host/gradients.hpp"

namespace granary::minimize::detail {
namespace {

// Enough to get past a degenerate curvature, and too little to change any other step.
constexpr double least_damping = 1e-13;
// The most that the objective may fall between 0 and its edge, for 0 to stand for that edge.
constexpr double fall_beyond_zero = 0.01;

}  // namespace

Descent::Descent(Position& position, double first_damping)
    : position_(position),
      here_(position.here()),
      given_(position.parameters()),
      first_damping_(first_damping),
      scale_(given_.size()),
      zero_limits_(given_.size()) {}

void Descent::move_to(Point next) {
  // The scale follows the curvature up at once and down slowly. A parameter whose effect fades is then not flung away
  // to where it has none, yet a poor start is forgotten.
  for (std::size_t i = 0; i < scale_.size(); ++i) scale_[i] = 0.5 * std::max(scale_[i], here_.at.curvature(i, i));
  position_.move_to(std::move(next));
  hessian_ = Symmetric();
}

std::optional<Descent::Step> Descent::step_from(Point const& point, double damping) const {
  auto const& parameters = position_.parameters();
  std::size_t const n = parameters.size();
  bool const by_hessian = hessian_.size() > 0;
  Symmetric const& guide = by_hessian ? hessian_ : point.at.curvature;
  std::vector<double> diagonal(n);
  for (std::size_t i = 0; i < n; ++i) {
    double const least_scale = by_hessian ? 1e-3 * point.at.curvature(i, i) : scale_[i];
    double const scale = std::max(damping > least_damping ? least_scale : 0, std::abs(guide(i, i)));
    diagonal[i] = scale > 0 ? damping * scale : 1;
  }
  // A parameter that the step would take beyond a limit is put on it, and the step of the others is found again.
  // Those that are on the limit already go first.
  auto subset = position_.movable(point);
  Step step{point.values};
  std::vector<double> uphill;
  auto const is_pushed_out = [&](std::size_t i) {
    return point.values[i] == (uphill[i] > 0 ? parameters[i].lower : parameters[i].upper) && uphill[i] != 0;
  };
  auto const stops_at_limit = [&](std::size_t i) {
    double const wanted = point.values[i] - uphill[i];
    if (wanted >= parameters[i].lower && wanted <= parameters[i].upper) return false;
    step.values[i] = wanted < parameters[i].lower ? parameters[i].lower : parameters[i].upper;
    return true;
  };
  auto slope = point.at.gradient;
  for (bool is_unlimited = true;;) {
    Cholesky const factor(guide, subset, diagonal);
    if (!factor.dependent().empty()) return std::nullopt;
    uphill = factor.solve(slope);
    if (!std::isfinite(dot(uphill, slope))) return std::nullopt;
    if (std::erase_if(subset, is_pushed_out) > 0) continue;
    if (std::exchange(is_unlimited, false)) {
      step.unlimited_fall = dot(uphill, slope) / 2;
      step.is_negligible = position_.is_negligible(uphill);
    }
    if (std::erase_if(subset, stops_at_limit) == 0) break;
    slope = plus(point.at.gradient, 1, times(guide, difference(step.values, point.values)));
  }
  step.values = difference(step.values, uphill);
  auto const taken = difference(step.values, point.values);
  step.predicted_fall = -dot(taken, point.at.gradient) - dot(taken, times(guide, taken)) / 2;
  return step;
}

// A perfect fit leaves only rounding, which no step reduces, and no scale by which to call the minimum near.
bool Descent::within(double distance) const {
  auto const bold = step_from(here_, least_damping);
  position_.report(bold ? bold->unlimited_fall : std::nan(""));
  return bold && (bold->unlimited_fall <= distance * position_.unit() || bold->is_negligible);
}

bool Descent::is_degenerate() const {
  return !dependent_in_curvature(position_).empty();
}

// Near a minimum the slope is tiny, so the fall alone would allow any distance.
double Descent::edge_distance(std::size_t parameter) const {
  return std::min(fall_beyond_zero * position_.unit() / std::abs(here_.at.gradient[parameter]),
                  position_.reach(parameter, here_.at.curvature(parameter, parameter)));
}

// Near the minimum, rounding hides the fall of the objective long before it spoils the gradient. So the last steps are
// judged by the distance that the gradient gives.
bool Descent::polish() {
  for (int round = 0; round < 30; ++round) {
    auto const step = step_from(here_, least_damping);
    if (!step || (step->unlimited_fall > acceptable * position_.unit() && !step->is_negligible)) return false;
    if (step->unlimited_fall <= exact * position_.unit()) return true;
    auto next = position_.evaluate(step->values);
    double const allowed = near * position_.unit() + 1e-9 * std::abs(here_.at.value) + position_.noise();
    auto const after =
        next && next->at.value <= here_.at.value + allowed ? step_from(*next, least_damping) : std::nullopt;
    if (!after || !(after->unlimited_fall < step->unlimited_fall)) return step->is_negligible;
    move_to(std::move(*next));
  }
  return false;
}

// In a narrow, curved valley a long step ends on the wall, from where one more leads down to the floor.
std::optional<Point> Descent::back_into_valley(Point const& overshot, double damping) {
  std::optional<Point> point = overshot;
  for (int round = 0; round < 3 && point && !position_.is_exhausted(); ++round) {
    auto const step = step_from(*point, std::max(damping, 1e-4));
    if (!step || !(step->predicted_fall > 0.5 * (point->at.value - here_.at.value))) break;
    point = position_.evaluate(step->values);
    if (point && point->at.value < here_.at.value) return point;
  }
  return std::nullopt;
}

Descent::End Descent::descend(bool by_hessian, bool may_end_degenerate) {
  double damping = by_hessian ? 1e-6 : first_damping_;
  double growth = 2;
  int steps = 0;
  int creeping = 0;  // steps in a row that gained next to nothing
  int crawling = 0;  // the same, even if the curvature foretold no more
  hessian_ = Symmetric();
  while (damping < 1e30 && (by_hessian ? creeping < 3 && steps < 50 : creeping < 8)) {
    if (by_hessian && hessian_.size() == 0) hessian_ = position_.hessian();
    if (within((position_.guesses_curvature() ? 1e-4 : 1) * near)) return End::arrived;
    if (position_.is_exhausted()) return End::exhausted;
    if (!by_hessian && damping <= 2 * least_damping) {
      if (may_end_degenerate && is_degenerate()) return End::degenerate;
      std::fill(scale_.begin(), scale_.end(), 0);
    }
    auto const step = step_from(here_, damping);
    if (step && step->values == here_.values) break;
    bool const is_tried = step && step->predicted_fall > 0;
    auto next = is_tried ? position_.evaluate(step->values) : std::nullopt;
    bool const was_defined = next.has_value();
    if (next && next->at.value > here_.at.value && !by_hessian && steps >= 10 && !position_.guesses_curvature())
      next = back_into_valley(*next, damping);
    double const fall = next ? here_.at.value - next->at.value : 0;
    double const gain = next ? fall / step->predicted_fall : 0;
    // The last bit of the way to a limit may gain less than rounding shows.
    if (gain > 1e-4 || (next && std::abs(fall) <= position_.noise() && position_.meets_new_limit(*next))) {
      move_to(std::move(*next));
      ++steps;
      bool const is_misled = (gain < 0.9 || gain > 1.5) && !position_.guesses_curvature();
      bool const creeps =
          by_hessian ? fall < 0.1 * near * position_.unit() : fall < 1e-3 * position_.unit() && is_misled;
      creeping = creeps ? creeping + 1 : 0;
      crawling = fall < acceptable * position_.unit() ? crawling + 1 : 0;
      if (crawling == 100) {
        ++crawls_;
        break;
      }
      damping = std::max(2 * least_damping, damping * std::clamp(1 - std::pow(2 * gain - 1, 3), 0.1, 2.0));
      growth = 2;
    } else if (!is_tried || !find_zero_limit(*step, was_defined)) {
      damping *= growth;
      growth *= 2;
    }
  }
  return End::stalled;
}

// A background of counts, or a rate under a root, cannot go below 0 although it was given no limit. Steps that run
// into such an edge are all refused, whereas along a limit they go on.
bool Descent::find_zero_limit(Step const& refused, bool was_defined) {
  auto const& slope = here_.at.gradient;
  double const unit = position_.unit();
  auto const cost = [&](std::size_t i) { return slope[i] * here_.values[i]; };
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < given_.size(); ++i) {
    bool const is_close = was_defined ? cost(i) >= 0 && cost(i) < fall_beyond_zero * unit : cost(i) < unit;
    if (zero_limits_[i] == ZeroLimit::untried && refused.values[i] < 0 && slope[i] > 0 && is_close &&
        (!found || std::abs(cost(i)) < std::abs(cost(*found))))
      found = i;
  }
  return found && adopt_zero_limit(*found, !was_defined);
}

// Steps may also get ever closer to such an edge without crossing it.
bool Descent::reach_zero_limit() {
  for (std::size_t const i : position_.movable(here_)) {
    double const slope = here_.at.gradient[i] / position_.unit();
    if (zero_limits_[i] == ZeroLimit::untried && here_.values[i] >= 0 && slope * position_.size(i) > 1 &&
        slope * here_.values[i] < fall_beyond_zero && adopt_zero_limit(i, true))
      return true;
  }
  return false;
}

// If the objective has a cusp at the parameter's 0, or is undefined just below.
bool Descent::adopt_zero_limit(std::size_t i, bool may_be_edge) {
  if (position_.stays(i) || !(given_[i].lower < 0 && given_[i].upper > 0)) return false;
  double const beyond = std::min(here_.values[i], 0.0) - edge_distance(i);
  bool const ends = may_be_edge && beyond > given_[i].lower && !position_.with(i, beyond);
  if (!ends && here_.values[i] < 0) return false;
  auto zero = position_.with(i, 0);
  if (!zero || !(ends || std::binary_search(zero->singular.begin(), zero->singular.end(), i))) return false;
  zero_limits_[i] = ZeroLimit::adopted;
  position_.set_lower_limit(i, 0);
  if (here_.values[i] < 0 || zero->at.value <= here_.at.value) move_to(std::move(*zero));
  return true;
}

// The edge moves with the other parameters, so in the end it may lie well below 0.
bool Descent::drop_zero_limit() {
  for (std::size_t i = 0; i < given_.size(); ++i) {
    double const slope = here_.at.gradient[i];
    if (position_.stays(i) || zero_limits_[i] != ZeroLimit::adopted || here_.values[i] != 0 || !(slope > 0)) continue;
    auto beyond = position_.with(i, std::max(-edge_distance(i), given_[i].lower));
    if (!beyond) continue;
    zero_limits_[i] = ZeroLimit::dropped;
    position_.set_lower_limit(i, given_[i].lower);
    if (beyond->at.value < here_.at.value) move_to(std::move(*beyond));
    return true;
  }
  return false;
}

Descent::End Descent::run(bool may_end_degenerate) {
  End end = End::arrived;
  int rounds = 0;
  do {
    end = descend(false, may_end_degenerate);
    // Where a parameter's first-order effect vanishes at the minimum, so does its curvature, but not its Hessian.
    if (end == End::stalled && !within(near)) {
      needed_hessian_ = true;
      end = descend(true, false);
      hessian_ = Symmetric();
    }
  } while (end != End::exhausted && ++rounds < 50 &&
           (reach_zero_limit() || drop_zero_limit() || leave_blind_limits(position_)));
  return end;
}

bool Descent::is_at_edge(std::size_t parameter) {
  double const value = here_.values[parameter] - std::copysign(edge_distance(parameter), here_.at.gradient[parameter]);
  return value > given_[parameter].lower && value < given_[parameter].upper && !position_.with(parameter, value);
}

std::optional<std::size_t> Descent::parameter_at_edge() {
  auto subset = position_.movable(here_);
  auto const& slope = here_.at.gradient;
  auto const cost = [&](std::size_t i) { return std::abs(slope[i] * here_.values[i]); };
  std::erase_if(subset, [&](std::size_t i) { return !(std::abs(slope[i]) * position_.size(i) > position_.unit()); });
  std::stable_sort(subset.begin(), subset.end(), [&](std::size_t a, std::size_t b) { return cost(a) < cost(b); });
  if (subset.size() > 20) subset.erase(subset.begin() + 20, subset.end());
  for (std::size_t const i : subset)
    if (is_at_edge(i)) return i;
  return std::nullopt;
}

std::size_t Descent::most_restless() const {
  auto const step = step_from(here_, 1e3 * least_damping);
  std::vector<double> changes(given_.size());
  for (std::size_t const i : position_.movable(here_))
    changes[i] = step ? std::abs(step->values[i] - here_.values[i]) / position_.size(i) : 1;
  return std::max_element(changes.begin(), changes.end()) - changes.begin();
}

}  // namespace granary::minimize::detail
