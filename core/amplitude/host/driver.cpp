#include "core/amplitude/host/driver.hpp"

#include "core/amplitude/detail/check.hpp"
#include "core/amplitude/detail/projections.hpp"
#include "core/amplitude/detail/refits.hpp"
#include "core/amplitude/detail/yields.hpp"
#include "core/runtime/host/stopwatch.hpp"
#include "core/runtime/host/telemetry/energy.hpp"

namespace granary::amplitude {
namespace {

using namespace detail;
using runtime::Context;

void require_memory(Context const& context, Model const& model, std::vector<Plan> const& plans,
                    std::vector<Sources> const& sources) {
  bool const is_linear = LinearLikelihood::suits(model, plans);
  std::set<Source const*> counted;
  double events = 0;
  double own = 0;
  double shared = 0;
  double intensities = 0;
  // The host holds a few matrices over the parameters, and the covariance and the integrals as text.
  double const entries = std::pow(listed_parameters(model).size(), 2);
  for (std::size_t r = 0; r < plans.size(); ++r) {
    Channel const channel(plans[r], {});

    for (Role const role : {data, background, accepted, generated}) {
      Source const* const source = sources[r][role].get();
      if (source == nullptr) continue;
      Index const count = context.ranks.share(source->events).count;
      if (counted.insert(source).second) {
        events += static_cast<double>(source->events);
        own += static_cast<double>(count) * (4 * source->particles + (source->weighted ? 1 : 0)) * sizeof(double);
      }
      auto const add = [&](Program const& program) {
        EventPass::Bytes const bytes = EventPass::bytes(program, count);
        own += bytes.own;
        shared = std::max(shared, bytes.shared);
      };
      if (role < accepted) add(is_linear ? amplitude_program(channel.plan) : channel.data_program);
      if (role == accepted) add(channel.yield_program);
      if (role != generated) intensities = std::max(intensities, static_cast<double>(count) * sizeof(double));
      if (role >= accepted) add(channel.integral_program);
    }
  }
  context.budget.require("an amplitude fit of " + runtime::number_text(events) + " events",
                         {.device = own + shared + intensities, .host = 200 * entries});
}

Sample load(Context const& context, Device& device, Source const& source) {
  runtime::Share const share = context.ranks.share(source.events);
  Sample sample{{}, {}, source.particles, share.count, source.events};
  context.ranks.together([&] {
    auto const p4 = allocate_numbers("p4", share.count * source.particles * 4);
    auto const weight = allocate_numbers("weight", source.weighted ? share.count : 0);
    source.fill(share, {device, source.particles, p4.get(), weight.get()});
    sample.p4 = p4;
    sample.weight = weight;
  });
  sample.total_weight = weighted_sum(device, sample).sum;
  context.ranks.sum({&sample.total_weight, 1});
  return sample;
}

std::vector<Samples> load(Context const& context, Device& device, std::vector<Sources> const& sources) {
  std::map<Source const*, Sample> loaded{{nullptr, {}}};
  std::vector<Samples> samples(sources.size());
  for (std::size_t reaction = 0; reaction < sources.size(); ++reaction)
    for (Role const role : {data, background, accepted, generated}) {
      context.progress("loading events",
                       static_cast<double>(4 * reaction + role) / static_cast<double>(4 * sources.size()));
      Source const* const source = sources[reaction][role].get();
      if (!loaded.contains(source)) loaded[source] = load(context, device, *source);
      samples[reaction][role] = loaded[source];
    }
  return samples;
}

void warn_of_weights(Context const& context, Likelihood const& likelihood, Channel const& channel, bool fits) {
  Sample const& observed = channel.samples[data];
  double squares = weighted_sum(likelihood.device, observed, observed.weight.get()).sum;
  context.ranks.sum({&squares, 1});
  auto const reaction = "reaction " + channel.plan.reaction->name;
  auto const events = static_cast<double>(observed.total);
  if (channel.samples[background].total > 0) {
    if (observed.total_weight != events || squares != events)
      context.warn(reaction +
                   " has weighted data and a background sample. The likelihood for a background takes the data's "
                   "weights to be 1, so its result is wrong.");
  } else if (double const factor = std::sqrt(squares / observed.total_weight); fits && std::abs(factor - 1) > 0.1) {
    context.warn(reaction +
                 " has weighted data, and as in AmpTools the errors do not allow for that. The true ones are about " +
                 runtime::number_text(std::round(100 * factor) / 100) + " times as large.");
  }
}

void warn_of_simulation(Context const& context, Channel const& channel) {
  if (channel.plan.reaction->integrals) return;
  auto const simulated = static_cast<double>(channel.samples[accepted].total);
  auto const has = "reaction " + channel.plan.reaction->name + " has " +
                   std::to_string(channel.samples[accepted].total) + " accepted events";
  // Those that are weighted may be counted several times, as for each choice of a beam photon.
  if (std::min(simulated, channel.samples[accepted].total_weight) > channel.generated_events())
    context.warn(has + " of only " + std::to_string(channel.samples[generated].total) +
                 " generated ones, so its corrected intensities are wrong. Are `accmc` and `genmc` swapped?");
  if (simulated < std::min(channel.signal(), static_cast<double>(channel.samples[data].total)))
    context.warn(has + ", fewer than its data. The errors leave out the simulation's, which then are the larger part.");
}

[[noreturn]] void refuse_start(Likelihood const& likelihood, std::span<double const> start,
                               std::span<double const> by_reaction) {
  std::string message = "-2 ln L is not finite at the starting values";
  auto const bad = std::find_if(by_reaction.begin(), by_reaction.end(), [](double x) { return !std::isfinite(x); });
  if (bad == by_reaction.end()) throw InputError(message);
  Plan const& plan = likelihood.channels[bad - by_reaction.begin()].plan;
  message += ", since the intensity of an event of reaction " + plan.reaction->name + " is 0 or undefined. ";
  if (std::all_of(plan.waves.begin(), plan.waves.end(),
                  [&](auto const& wave) { return wave.coefficient(start) == 0.0; }))
    throw InputError(message + "A coefficient starts at 0 unless it has an `initialize` line.");
  throw InputError(message + "Look for a negative width, a polarisation beyond 1, or four-vectors that are all 0.");
}

void find_further_errors(Context const& context, Likelihood& likelihood, Settings const& settings, Run& run) {
  if (!run.best.result.converged || (!settings.minos && settings.replicas == 0)) return;
  settings.has_result();
  Index const before = likelihood.calls;
  if (settings.minos && run.stop_signal == 0) find_minos_errors(context, likelihood, settings, run);
  if (settings.replicas > 0 && run.stop_signal == 0) fit_replicas(context, likelihood, settings, run);
  run.calls += likelihood.calls - before;
}

/// An event counts once for each pass that visits it. `fit_watts` is this rank's power during the fit.
Measurement measure(Context const& context, Likelihood& likelihood, std::span<double const> values, double fit_watts) {
  Index events = 0;
  runtime::Work work = likelihood.linear ? likelihood.linear->work(context.ranks) : runtime::Work();
  for (Channel const& channel : likelihood.channels)
    for (Role const role : {data, background, accepted}) {
      if (likelihood.linear && role != accepted) events += channel.samples[role].total;
      if (!channel.passes[role]) continue;
      Program const& program = role == accepted ? channel.yield_program : channel.data_program;
      Sample const& sample = channel.samples[role];
      events += sample.total;
      work.bytes += static_cast<double>(sample.total * program.kept_columns) * sizeof(double);
      work.flops += static_cast<double>(sample.total) * flops_of(program);
    }
  auto rate =
      runtime::begin_measurement("amplitude.events", "Mevent/s", std::to_string(events), runtime::Precision::f64);
  std::vector<double> by_reaction;
  auto const evaluate = [&] { by_reaction = likelihood.evaluate(values).by_reaction; };
  Timing timing;
  if (context.times_only_the_solve()) {
    evaluate();  // for the verification
    timing.samples = {{context.ranks.max(likelihood.whole_call_seconds)}, watts_of_ranks(context, fit_watts)};
    timing.calls = likelihood.whole_calls;
  } else {
    timing = time_calls(likelihood.device, context, evaluate);
  }
  auto const calls = static_cast<double>(timing.calls);
  finish_measurement(rate, std::move(timing.samples),
                     {calls * static_cast<double>(events) / 1e6, calls * work.bytes, calls * work.flops},
                     check_likelihood(likelihood, values, by_reaction));
  return rate;
}

}  // namespace

Run analyse(Context const& context, Model model, std::vector<Sources> const& sources, Settings const& settings) {
  Run run;
  if (settings.scan) model.parameters[settings.scan->parameter].fixed = false;  // so that the plans follow its value
  runtime::Stopwatch const watch;
  auto plans = plans_of(model);
  context.ranks.together([&] { require_memory(context, model, plans, sources); });
  auto const device = default_device();
  auto const samples = load(context, *device, sources);
  run.load_seconds = watch.seconds();

  std::optional<Likelihood> likelihood;
  context.ranks.together([&] { likelihood.emplace(*device, context.ranks, model, std::move(plans), samples); });
  for (Channel const& channel : likelihood->channels) {
    warn_of_weights(context, *likelihood, channel, settings.fits);
    if (settings.fits) warn_of_simulation(context, channel);
  }
  auto const start = likelihood->start();
  auto const first = likelihood->evaluate(start, Likelihood::Wanted::gradient);
  run.neg2lnL_start = first.at.value;
  bool const is_random = settings.fits && settings.starts > 0;
  if (!std::isfinite(run.neg2lnL_start) && !is_random && !settings.scan)
    refuse_start(*likelihood, start, first.by_reaction);

  runtime::EnergyMeter const meter(context);
  if (is_random) {
    fit_random_starts(context, *likelihood, settings, run);
  } else if (settings.scan) {
    fit_along_scan(context, *likelihood, model.parameters[settings.scan->parameter], settings, run);
  } else {
    auto const progress = [&](std::string const& figures, double done) { context.progress("fit, " + figures, done); };
    run.best.result =
        settings.fits ? likelihood->minimize(start, settings.max_calls, progress) : minimize::Result{start};
  }
  double const fit_watts = meter.watts();
  run.calls = likelihood->calls;
  if (settings.fits) {
    run.yields = yields_of(*likelihood, run.best.result);
    run.waves = wave_yields_of(*likelihood, run.best.result);
    if (run.attempts.empty()) run.best = completed(*likelihood, run.best.result);
    find_further_errors(context, *likelihood, settings, run);
  }
  if (settings.finds_masses) run.masses = masses_of(*likelihood);
  if (settings.projects) run.projections = project(*likelihood, run.best.result.values);
  run.rate = measure(context, *likelihood, run.best.result.values, fit_watts);
  run.seconds = watch.seconds() - run.load_seconds;
  return run;
}

}  // namespace granary::amplitude
