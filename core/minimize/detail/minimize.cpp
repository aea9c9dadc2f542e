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

std::vector<double> differenced_gradient(Objective const& objective, std::span<double const> values,
                                         std::span<double const> below, std::span<double const> above) {
  std::size_t const n = values.size();
  std::vector<double> hessian(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    if (below[i] == above[i]) continue;
    auto const gradient_at = [&](double value) {
      std::vector<double> moved(values.begin(), values.end());
      moved[i] = value;
      auto gradient = objective(moved).gradient;
      gradient.resize(n, std::numeric_limits<double>::quiet_NaN());
      return gradient;
    };
    auto const low = gradient_at(below[i]);
    auto const high = gradient_at(above[i]);
    for (std::size_t j = 0; j < n; ++j) hessian[i * n + j] = (high[j] - low[j]) / (above[i] - below[i]);
  }
  return hessian;
}

/// Differences of the exact gradient, over a thousandth of each parameter's error with the others held.
std::vector<double> full_hessian(Objective const& objective, std::vector<Parameter> const& parameters,
                                 Options const& options, Descent const& descent) {
  auto const& [values, at] = descent.point();
  std::size_t const n = values.size();
  auto below = values;
  auto above = values;
  for (std::size_t i = 0; i < n; ++i) {
    if (parameters[i].fixed || !(at.curvature[i * n + i] > 0)) continue;
    double const step =
        std::max(1e-3 * std::sqrt(2 * descent.unit() / at.curvature[i * n + i]), 1e-11 * std::abs(values[i]));
    below[i] = std::max(values[i] - step, parameters[i].lower);
    above[i] = std::min(values[i] + step, parameters[i].upper);
  }
  auto hessian =
      options.hessian ? options.hessian(values, below, above) : differenced_gradient(objective, values, below, above);
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = 0; j < i; ++j)
      hessian[i * n + j] = hessian[j * n + i] = (hessian[i * n + j] + hessian[j * n + i]) / 2;
  return hessian;
}

/// Fills in the errors, or says why there are none. A parameter pressed against a limit is held there.
std::string find_errors(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
                        Descent const& descent, Result& result) {
  std::size_t const n = parameters.size();
  auto const subset = descent.movable(descent.point());
  std::vector<double> const undamped(n);
  Cholesky factor(descent.point().at.curvature, subset, undamped);
  if (auto const i = factor.dependent())
    return fmt::format("the data do not determine {}: at {:g} it has no effect, or the same as other parameters",
                       parameters[*i].name, result.values[*i]);
  if (!options.errors_from_curvature) {
    factor = Cholesky(full_hessian(objective, parameters, options, descent), subset, undamped);
    if (auto const i = factor.dependent())
      return fmt::format("the end point is no minimum: the Hessian is not positive along {}", parameters[*i].name);
  }
  result.covariance = factor.inverse();
  for (double& entry : result.covariance) entry *= 2 * descent.unit();
  for (std::size_t i = 0; i < n; ++i) result.errors[i] = std::sqrt(result.covariance[i * n + i]);
  return {};
}

Result attempt(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
               double first_damping) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  std::size_t const n = parameters.size();
  Descent descent(objective, parameters, options, first_damping);
  Result result;
  result.failure = descent.run();
  result.values = descent.point().values;
  result.minimum = descent.point().at.value;
  result.evaluations = descent.evaluations();
  result.covariance.assign(n * n, unknown);
  for (auto const& p : parameters) result.errors.push_back(p.fixed ? 0 : unknown);
  if (result.failure.empty()) result.failure = find_errors(objective, parameters, options, descent, result);
  result.converged = result.failure.empty();
  return result;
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

}  // namespace granary::minimize
