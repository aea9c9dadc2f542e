#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <granary/minimize.hpp>

#include "core/minimize/detail/cholesky.hpp"
#include "core/minimize/detail/descent.hpp"

namespace granary::minimize {
namespace {

using detail::Cholesky;
using detail::Descent;

void validate(std::vector<Parameter> const& parameters) {
  for (auto const& p : parameters)
    if (!std::isfinite(p.value) || !(p.lower <= p.value && p.value <= p.upper))
      throw InputError(fmt::format("{} starts at {}, outside its limits {}:{}", p.name, p.value, p.lower, p.upper));
}

/// Fills in the errors, or says why there are none. A parameter pressed against a limit is held there.
std::string find_errors(std::vector<Parameter> const& parameters, Options const& options, Descent const& descent,
                        Result& result) {
  std::size_t const n = parameters.size();
  auto const subset = descent.movable(descent.point());
  auto const& curvature = descent.point().at.curvature;
  auto const matrix = options.errors_from_curvature ? curvature : descent.hessian();
  // Differences are too noisy to show that parameters depend on each other, but the curvature is exact. It does not
  // see an effect of second order.
  auto first_order = subset;
  std::erase_if(first_order, [&](std::size_t i) { return curvature(i, i) == 0 && matrix(i, i) != 0; });
  std::vector<double> const undamped(n);
  if (auto const i = Cholesky(curvature, first_order, undamped).dependent())
    return fmt::format("the data do not determine {}: at {:g} it has no effect, or the same as other parameters",
                       parameters[*i].name, result.values[*i]);
  Cholesky const factor(matrix, subset, undamped);
  if (auto const i = factor.dependent())
    return fmt::format("the end point is no minimum: the Hessian is not positive along {}", parameters[*i].name);
  result.covariance = factor.inverse();
  for (double& entry : result.covariance) entry *= 2 * descent.unit();
  for (std::size_t i = 0; i < n; ++i) result.errors[i] = std::sqrt(result.covariance[i * n + i]);
  return {};
}

Result result_of(std::vector<Parameter> const& parameters, Options const& options, Descent const& descent,
                 std::string failure) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  Result result;
  result.values = descent.point().values;
  result.minimum = descent.point().at.value;
  result.evaluations = descent.evaluations();
  for (auto const& p : parameters) result.errors.push_back(p.fixed ? 0 : unknown);
  result.failure = failure.empty() ? find_errors(parameters, options, descent, result) : std::move(failure);
  result.converged = result.failure.empty();
  result.covariance.resize(parameters.size() * parameters.size(), unknown);
  return result;
}

Result attempt(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
               double first_damping) {
  Descent descent(objective, parameters, options, first_damping);
  auto failure = descent.run();
  return result_of(parameters, options, descent, std::move(failure));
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
  return best;
}

Result errors_at(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options) {
  validate(parameters);
  return result_of(parameters, options, Descent(objective, parameters, options), "");
}

}  // namespace granary::minimize
