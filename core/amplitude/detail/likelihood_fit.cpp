// The stages of a fit: those that improve its start, the minimisation, and the profiles of MINOS.
#include <fmt/format.h>

#include <algorithm>

#include "core/amplitude/detail/likelihood.hpp"
#include "core/amplitude/detail/phases.hpp"

namespace granary::amplitude::detail {

// cfg files often start all coefficients at 1. If they are free to grow together, their best common factor is known.
void Likelihood::match_yield(std::vector<double>& values) {
  auto const parts = coefficient_parts(model);
  auto const is_held = [&](int i) {
    auto const& p = model.parameters[i];
    return p.fixed ? p.value != 0 : std::isfinite(p.lower) || std::isfinite(p.upper);
  };
  if (std::any_of(parts.begin(), parts.end(), is_held)) return;
  double signal = 0;
  for (Channel const& channel : channels) signal += channel.signal();
  double const factor = std::sqrt(signal / evaluate(values, Wanted::gradient).yield);
  if (std::isfinite(factor))
    for (int const i : parts) values[i] *= factor;
}

// A shape has no effect while its coefficient is 0, so the first steps would fling it anywhere.
void Likelihood::fit_coefficients_first(std::vector<minimize::Parameter>& parameters, std::span<double const> values) {
  auto held = parameters;
  bool starts_at_zero = false;
  for (Channel const& channel : channels) {
    for (int const parameter : channel.plan.shape_parameters) held[parameter].fixed = true;
    for (auto const& wave : channel.plan.waves)
      starts_at_zero = starts_at_zero || (wave.floats && wave.coefficient(values) == 0.0);
  }
  if (!starts_at_zero) return;
  auto const result = minimize::minimize([&](std::span<double const> at) { return evaluate(at).at; }, held,
                                         {.max_evaluations = 20, .errors_from_curvature = true});
  for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].value = result.values[i];
}

void Likelihood::fit_within_guards(std::vector<minimize::Parameter>& parameters, int max_evaluations) {
  if (std::all_of(channels.begin(), channels.end(),
                  [](Channel const& channel) { return channel.data_program.guards.empty(); }))
    return;
  is_guarded_ = true;
  try {
    auto const result =
        minimize::minimize([&](std::span<double const> at) { return evaluate(at).at; }, parameters,
                           {.max_evaluations = std::min(max_evaluations, 100), .errors_from_curvature = true});
    for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].value = result.values[i];
    is_guarded_ = false;
  } catch (InputError const&) {
    is_guarded_ = false;  // the start lies beyond a zero already
  }
}

minimize::Options Likelihood::options_for(int max_evaluations, minimize::ProgressLog const& log) {
  minimize::Options options{.max_evaluations = max_evaluations,
                            .hessian = [this](auto... ends) { return hessian(ends...); }};
  if (log) options.progress = minimize::logged_to(log, "-2 ln L");
  return options;
}

minimize::Interval Likelihood::profile(minimize::Result const& best, std::size_t parameter, int max_evaluations,
                                       minimize::ProgressLog const& log) {
  return minimize::profile([&](std::span<double const> at) { return evaluate(at).at; }, model.parameters, best,
                           parameter, options_for(max_evaluations, log));
}

minimize::Result Likelihood::minimize(std::vector<double> values, int max_evaluations,
                                      minimize::ProgressLog const& log) {
  match_yield(values);
  auto parameters = model.parameters;
  for (std::size_t i = 0; i < values.size(); ++i) parameters[i].value = values[i];
  fit_coefficients_first(parameters, values);
  fit_within_guards(parameters, max_evaluations);
  std::optional<bool> starts_on_saddle;
  auto const objective = [&](std::span<double const> at) {
    auto evaluation = evaluate(at).at;
    if (!starts_on_saddle) starts_on_saddle = is_real_saddle(model, at, evaluation.gradient);
    return evaluation;
  };
  auto const minimizer = [&](std::vector<minimize::Parameter> const& from, int evaluations) {
    return minimize::minimize(objective, from, options_for(evaluations, log));
  };
  auto result = minimizer(parameters, max_evaluations);
  if (*starts_on_saddle) result = best_of_other_phases(model, std::move(result), max_evaluations, minimizer);
  // Rounding may hide this from the minimiser.
  if (auto const sum = sum_with_free_phase(model); !sum.empty()) {
    result.converged = false;
    result.failure =
        fmt::format("no data can determine the overall phase of the sum {}; make one of its amplitudes `real`", sum);
    std::fill(result.errors.begin(), result.errors.end(), std::nan(""));
    std::fill(result.covariance.begin(), result.covariance.end(), std::nan(""));
  }
  return result;
}

}  // namespace granary::amplitude::detail
