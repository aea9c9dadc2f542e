#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <granary/minimize.hpp>

#include "core/minimize/detail/other_side.hpp"
#include "core/minimize/detail/search.hpp"

namespace granary::minimize {
namespace {

void validate(std::vector<Parameter> const& parameters) {
  for (auto const& p : parameters)
    if (!std::isfinite(p.value) || !(p.lower <= p.value && p.value <= p.upper))
      throw InputError(fmt::format("{} starts at {}, outside its limits {}:{}", p.name, p.value, p.lower, p.upper));
}

// A background under few counts may go below 0 until the model of one empty bin is 0. That edge is no minimum, and has
// no errors. If the data allow a background of 0, within three standard deviations, it is held there instead.
Result attempt(Objective const& objective, std::vector<Parameter> const& parameters, Options options,
               double first_damping) {
  detail::Search search(objective, parameters, options, first_damping);
  Result found = search.run();
  if (found.converged || found.evaluations >= options.max_evaluations) return found;
  auto const negative = search.negative_parameters_at_edge();
  if (negative.empty()) return found;
  auto limited = parameters;
  for (std::size_t const i : negative) limited[i].lower = 0;
  options.max_evaluations -= found.evaluations;
  Result held = attempt(objective, limited, options, first_damping);
  found.evaluations = held.evaluations += found.evaluations;
  if (!held.converged || held.minimum > found.minimum + 9 * search.unit()) return found;
  for (std::size_t const i : negative)
    if (held.values[i] == 0) held.held_at_zero.push_back(i);
  return held;
}

void try_other_sides(Objective const& objective, std::vector<Parameter> const& parameters, Options options,
                     Result& best) {
  int const last =
      best.evaluations + std::min(options.evaluations_near_limits, options.max_evaluations - best.evaluations);
  for (std::size_t i = 0; i < parameters.size() && best.evaluations < last; ++i) {
    options.max_evaluations = std::min(last - best.evaluations, 200);
    auto const start = detail::lower_on_other_side(objective, parameters, best, i, options);
    if (!start) continue;
    Result other = attempt(objective, *start, options, 1e-3);
    best.evaluations = other.evaluations += best.evaluations;
    if (other.converged && other.minimum < best.minimum) best = std::move(other);
  }
}

}  // namespace

Result minimize(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options) {
  validate(parameters);
  // Bold first steps suit a fair start. From a poor one they can end on a plateau, which timid ones often avoid.
  Result best = attempt(objective, parameters, options, 1e-3);
  for (double const first_damping : {1.0, 1e4}) {
    Options rest = options;
    rest.max_evaluations -= best.evaluations;
    if (best.converged || rest.max_evaluations <= 0) break;
    Result other = attempt(objective, parameters, rest, first_damping);
    int const evaluations = best.evaluations + other.evaluations;
    if (other.converged && other.minimum <= best.minimum) best = std::move(other);
    best.evaluations = evaluations;
  }
  if (best.converged) try_other_sides(objective, parameters, options, best);
  return best;
}

Result errors_at(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options) {
  validate(parameters);
  return detail::Search(objective, parameters, options).errors_at_start();
}

}  // namespace granary::minimize
