#include "core/fit/host/driver.hpp"

#include "core/fit/detail/objective.hpp"
#include "core/minimize/host/progress.hpp"
#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/shared_view.hpp"
#include "core/runtime/device/timing.hpp"
#include "core/runtime/host/stopwatch.hpp"

namespace granary::fit {

using namespace runtime;

namespace {

Data views_of(DevicePoints const& points) {
  Data data{view_of(points.x), view_of(points.y), view_of(points.sigma)};
  for (auto const& [name, values] : points.variables) data.variables[name] = view_of(values);
  return data;
}

/// Compares the kernel with the host on the points that the host has.
Recomputed check_sample(Context const& context, Problem sample, std::vector<double> const& values) {
  for (auto& set : sample.sets) set.on_device.reset();
  for (std::size_t i = 0; i < values.size(); ++i) sample.parameters[i].value = values[i];
  double const statistic = Fitter(context, sample).statistic();
  return check_statistic(sample, values, statistic);
}

}  // namespace

void require_memory(Context const& context, double bins, Place of_points) {
  double const column = bins * sizeof(double);
  context.budget.require("a fit of " + number_text(bins) + " points",
                         of_points == Place::device
                             ? Footprint{.device = 6 * column}
                             : Footprint{.device = 3 * column / context.ranks.size(), .host = 6 * column});
}

class Fitter::State {
 public:
  State(Context const& context, Problem& problem) : context(context), problem(problem) {
    // A rank's share of all the bins, one set after the other.
    Share share = context.ranks.share(problem.bins());
    context.ranks.together([&] {
      for (auto const& set : problem.sets) {
        if (set.on_device) {
          sets.push_back(views_of(*set.on_device));
          continue;
        }
        Index const first = std::clamp<Index>(share.first, 0, std::ssize(set.x));
        Index const end = std::clamp<Index>(share.first + share.count, 0, std::ssize(set.x));
        auto const own = [&](std::vector<double> const& all) {
          return to_device(exec, "granary::fit::data",
                           all.empty() ? std::span(all) : std::span(all).subspan(first, end - first));
        };
        sets.push_back({own(set.x), own(set.y), own(set.sigma)});
        for (auto const& [name, values] : set.variables) sets.back().variables[name] = own(values);
        share.first -= std::ssize(set.x);
      }
    });
    auto const map = problem.map();
    auto const start = problem.start();
    auto const shapes = detail::shapes();
    auto const seconds_with = [&](std::size_t which) {
      detail::Objective trial(exec, map, sets, shapes[which], context.ranks);
      trial.pass(start);
      return seconds_for(exec, context.ranks, [&] { trial.pass(start); });
    };
    auto const bins = static_cast<double>(problem.bins()) / context.ranks.size();
    std::string const kernel = "fit" + std::to_string(map.parts().front().free_names.size());
    shape = shapes[bins < 1e5 ? 0 : context.choose({kernel, "f64", bins}, names_of(shapes), seconds_with)];
  }

  /// Compiled for the parameters that are free now.
  detail::Objective& objective() {
    std::vector<bool> fixed;
    fixed.reserve(problem.parameters.size());
    for (auto const& parameter : problem.parameters) fixed.push_back(parameter.fixed);
    if (!objective_ || fixed != fixed_) objective_.emplace(exec, problem.map(), sets, shape, context.ranks);
    fixed_ = fixed;
    return *objective_;
  }

  /// Counts towards the rate of a solve.
  minimize::Evaluation timed_pass(detail::Objective& kernels, std::span<double const> values) {
    Stopwatch const watch;
    auto evaluation = kernels.evaluate(values);  // which waits for the device
    pass_seconds += watch.seconds();
    ++passes;
    return evaluation;
  }

  /// Times step(objective, options), one of the minimiser's functions. The log calls it `stage`.
  template <class Step>
  auto run(std::string const& stage, Step const& step) {
    Region const region("granary::fit::minimize");
    auto& kernels = objective();
    auto options = kernels.options(problem.errors(), problem.measurements(), free_count(problem.parameters));
    // A profile is many minimisations, and their number is not known.
    options.progress = minimize::logged_to(
        [&](std::string const& figures, double done) {
          context.progress(stage + ", " + figures, stage == "fit" ? done : std::nan(""));
        },
        "statistic");
    minimize::Objective const evaluate = [&](std::span<double const> values) { return timed_pass(kernels, values); };
    decltype(step(evaluate, options)) result;
    try {
      EnergyMeter const meter(context);
      seconds += seconds_for(exec, context.ranks, [&] { result = step(evaluate, options); });
      problem.refinement = kernels.refinement();
      if (watts == 0) watts = meter.watts();
    } catch (InputError const&) {
      require_defined(problem);  // which can say more
      throw;
    }
    return result;
  }

  Context const& context;
  Problem& problem;
  Exec exec;
  std::vector<Data> sets;
  detail::LaunchShape shape;
  double seconds = 0;
  double integration_error = 0;
  Index passes = 0;
  double pass_seconds = 0;  ///< on this rank
  double watts = 0;         ///< of this rank, in the first stage that lasted long enough to tell

 private:
  std::optional<detail::Objective> objective_;
  std::vector<bool> fixed_;
};

Fitter::Fitter(Context const& context, Problem& problem) : state_(std::make_unique<State>(context, problem)) {}
Fitter::~Fitter() = default;

double Fitter::seconds() const {
  return state_->seconds;
}

double Fitter::statistic() {
  auto& kernels = state_->objective();
  state_->integration_error = kernels.refine(state_->problem.start(), {});
  state_->problem.refinement = kernels.refinement();
  double const value = state_->timed_pass(kernels, state_->problem.start()).value;
  if (!std::isfinite(value)) require_defined(state_->problem);
  return value;
}

minimize::Result Fitter::minimize() {
  return state_->run("fit", [&](auto const& objective, auto const& options) {
    Result found = state_->objective().find_minimum(objective, state_->problem.parameters, options);
    state_->integration_error = found.integration_error;
    return minimize::Result(std::move(found));
  });
}

minimize::Result Fitter::errors() {
  return state_->run("errors", [&](auto const& objective, auto const& options) {
    state_->integration_error = state_->objective().refine(state_->problem.start(), options);
    return minimize::errors_at(objective, state_->problem.parameters, options);
  });
}

void Fitter::profile_all(minimize::Result const& best, std::vector<minimize::Interval>& intervals) {
  auto const& parameters = state_->problem.parameters;
  double const unknown = std::nan("");
  intervals.clear();
  for (auto const& parameter : parameters)
    intervals.push_back(parameter.fixed ? minimize::Interval() : minimize::Interval{unknown, unknown});
  for (std::size_t i = 0; i < parameters.size(); ++i)
    intervals[i] = state_->run("MINOS for " + parameters[i].name, [&](auto const& objective, auto const& options) {
      return minimize::profile(objective, parameters, best, i, options);
    });
}

Run Fitter::conclude(minimize::Result result) {
  auto const& context = state_->context;
  auto const& problem = state_->problem;
  auto const& exec = state_->exec;
  auto& objective = state_->objective();
  Run run{begin_measurement("fit.bins", "Gbin/s", std::to_string(problem.bins()), Precision::f64), std::move(result),
          problem.ndf(), seconds()};
  run.integration_error = state_->integration_error;
  run.rate.shape = state_->shape.name();
  Index calls = state_->passes;
  TimedSamples samples{{context.ranks.max(state_->pass_seconds)}, watts_of_ranks(context, state_->watts)};
  if (!context.times_only_the_solve() || calls == 0) {
    auto const pass = [&] { objective.pass(run.result.values); };
    calls = calls_per_sample(exec, context, pass);
    samples = sample_calls(exec, context, 5, calls, pass);
  }

  auto const host = problem.sets.front().on_device ? check_sample(context, problem, run.result.values)
                                                   : check_statistic(problem, run.result.values, run.result.minimum);
  run.result.minimum -= host.skipped_cost;
  run.skipped_bins = host.skipped_bins;
  double bytes = 0;
  for (auto const& set : problem.sets)
    bytes += static_cast<double>(((set.sigma.empty() ? 2 : 3) + set.variables.size()) * set.points() * sizeof(double));
  std::array flops{objective.flops()};
  context.ranks.sum(flops);
  auto const passes = static_cast<double>(calls);
  finish_measurement(run.rate, std::move(samples),
                     {passes * static_cast<double>(problem.bins()) / 1e9, passes * bytes, passes * flops[0]},
                     host.check);
  return run;
}

Run run_fit(Context const& context, Problem& problem, bool with_minos) {
  Region const region("granary::fit");
  Fitter fitter(context, problem);
  auto best = fitter.minimize();
  std::vector<minimize::Interval> intervals;
  if (with_minos && best.converged) fitter.profile_all(best, intervals);
  Run run = fitter.conclude(std::move(best));
  run.minos = std::move(intervals);
  return run;
}

}  // namespace granary::fit
