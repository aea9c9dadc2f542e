#include <fmt/format.h>

#include <cmath>
#include <granary/minimize.hpp>

#include "core/minimize/detail/search.hpp"

namespace granary::minimize {
namespace {

void validate(std::vector<Parameter> const& parameters) {
  for (auto const& p : parameters)
    if (!std::isfinite(p.value) || !(p.lower <= p.value && p.value <= p.upper))
      throw InputError(fmt::format("{} starts at {}, outside its limits {}:{}", p.name, p.value, p.lower, p.upper));
}

}  // namespace

Result minimize(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options) {
  validate(parameters);
  // Bold first steps suit a fair start. From a poor one they can end on a plateau, which timid ones often avoid.
  Result best = detail::Search(objective, parameters, options).run();
  for (double const first_damping : {1.0, 1e4}) {
    Options rest = options;
    rest.max_evaluations -= best.evaluations;
    if (best.converged || rest.max_evaluations <= 0) break;
    Result other = detail::Search(objective, parameters, rest, first_damping).run();
    int const evaluations = best.evaluations + other.evaluations;
    if (other.converged && other.minimum <= best.minimum) best = std::move(other);
    best.evaluations = evaluations;
  }
  return best;
}

Result errors_at(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options) {
  validate(parameters);
  return detail::Search(objective, parameters, options).errors_at_start();
}

}  // namespace granary::minimize
