#include "core/fit/detail/driver.hpp"

#include "core/fit/detail/objective.hpp"
#include "core/runtime/detail/launch.hpp"
#include "core/runtime/detail/timing.hpp"

namespace granary::fit {

using namespace runtime;

void require_memory(Context const& context, double bins) {
  context.budget.require("a fit of " + number_text(bins) + " points",
                         {.device = 3 * bins * sizeof(double), .host = 6 * bins * sizeof(double)});
}

Run run_fit(Context const& context, Problem const& problem) {
  Region const region("granary::fit");
  Exec const exec;
  detail::Formula const formula(problem.formula);
  std::vector<Data> sets;
  double bytes = 0;
  for (auto const& set : problem.sets) {
    sets.push_back({to_device(exec, "granary::fit::x", set.x), to_device(exec, "granary::fit::y", set.y),
                    to_device(exec, "granary::fit::sigma", set.sigma), set.parameters});
    bytes += static_cast<double>((set.x.size() + set.y.size() + set.sigma.size()) * sizeof(double));
  }
  std::vector<double> start;
  for (auto const& parameter : problem.parameters) start.push_back(parameter.value);
  auto const objective_with = [&](detail::Shape shape) {
    return detail::Objective(exec, formula, sets, problem.parameters, problem.statistic, shape);
  };

  auto const bins = static_cast<double>(problem.bins());
  auto const shapes = detail::shapes();
  auto const seconds_with = [&](std::size_t which) {
    auto trial = objective_with(shapes[which]);
    trial.evaluate(start);
    return seconds_for(exec, context.ranks, [&] { trial.evaluate(start); });
  };
  std::string const kernel = "fit" + std::to_string(formula.parameters().size());
  auto const shape = shapes[bins < 1e5 ? 0 : context.choose({kernel, "f64", bins}, names_of(shapes), seconds_with)];
  auto objective = objective_with(shape);
  if (!std::isfinite(objective.evaluate(start).value)) require_defined(problem);

  Run run;
  run.rate = begin_measurement("fit.bins", "Gbin/s", std::to_string(problem.bins()), Precision::f64);
  run.rate.shape = shape.name();
  run.seconds = seconds_for(exec, context.ranks, [&] {
    int passes = 0;
    // Their number is not known beforehand; about ten is usual.
    auto const result = objective.minimize([&] { context.progress("fit", 1 - 5.0 / (5 + passes++)); });
    run.result = result;
    run.ndf = result.ndf;
  });

  auto const pass = [&] { objective.evaluate(run.result.values); };
  Index const calls = calls_per_sample(exec, context, pass);
  std::vector<double> seconds(context.repeat.value_or(5));
  for (double& sample : seconds)
    sample = seconds_for(exec, context.ranks, [&] {
      for (Index call = 0; call < calls; ++call) pass();
    });
  // Two operations for each instruction, with a function counted as one, and two for each sum.
  auto const& program = objective.program();
  auto const flops_per_bin =
      2 * (static_cast<Index>(program.length()) + detail::sum_count(std::ssize(program.wanted())));
  auto const passes = static_cast<double>(calls);
  finish_measurement(run.rate, std::move(seconds),
                     {passes * bins / 1e9, passes * bytes, passes * bins * static_cast<double>(flops_per_bin)},
                     check_statistic(problem, run.result.values, run.result.minimum));
  return run;
}

}  // namespace granary::fit
