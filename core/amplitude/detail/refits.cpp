#include "core/amplitude/detail/refits.hpp"

#include <fmt/format.h>

#include "core/amplitude/detail/starts.hpp"
#include "core/amplitude/detail/yields.hpp"
#include "core/amplitude/host/resampling.hpp"
#include "core/minimize/host/gradients.hpp"

namespace granary::amplitude::detail {
namespace {

/// Leaves the fit that is under way.
struct Stopped {
  int signal;
};

/// Calls work(k, progress) for each k below `count`, until a signal comes. `what` names the k-th. The first cannot be
/// stopped, unless the run `has_result` already.
void repeat_fits(runtime::Context const& context, Index count, bool has_result, Run& run,
                 std::function<std::string(Index)> const& what,
                 std::function<void(Index, minimize::ProgressLog const&)> const& work) {
  try {
    for (Index k = 0; k < count; ++k)
      // All ranks report every step, so this is also where a signal can stop them.
      work(k, [&, name = what(k)](std::string const& figures, double done) {
        context.progress(fmt::format("{}, {}", name, figures),
                         (static_cast<double>(k) + done) / static_cast<double>(count));
        if (int const signal = has_result || k > 0 ? context.stop_signal() : 0; signal != 0) throw Stopped{signal};
      });
  } catch (Stopped const& stop) {
    run.stop_signal = stop.signal;
  }
}

void add_attempt(Settings const& settings, Fit fit, Run& run) {
  Index const number = std::ssize(run.attempts);
  settings.finished(number, fit);
  run.attempts.push_back({fit.result.minimum, fit.result.failure});
  // Within rounding the earlier one stays the best, whatever the ranks and the device.
  auto const& best = run.best.result;
  bool const is_no_lower = fit.result.minimum > best.minimum - 1e-5;
  bool const is_no_better = fit.result.converged == best.converged ? is_no_lower : best.converged;
  if (number > 0 && is_no_better) return;
  run.best = std::move(fit);
  run.best_start = number;
}

/// A sample whose events count as often as a replica has drawn them. In the end it is as it was.
class Resampled {
 public:
  Resampled(Likelihood& likelihood, Sample& sample)
      : likelihood_(likelihood),
        sample_(sample),
        original_(sample),
        on_device_(allocate_numbers("weight", sample.count)),
        weights_(sample.weight ? copy_to_host(likelihood.device, sample.weight.get(), sample.count)
                               : std::vector(sample.count, 1.0)) {}
  Resampled(Resampled const&) = delete;
  Resampled& operator=(Resampled const&) = delete;
  ~Resampled() { sample_ = original_; }

  void draw(std::uint32_t seed) {
    auto drawn = bootstrap_counts(sample_.total, seed, likelihood_.ranks.share(sample_.total));
    sample_.total_weight = 0;
    for (std::size_t e = 0; e < drawn.size(); ++e) sample_.total_weight += drawn[e] *= weights_[e];
    likelihood_.ranks.sum({&sample_.total_weight, 1});
    copy_to_device(likelihood_.device, drawn, on_device_.get());
    sample_.weight = on_device_;
  }

 private:
  Likelihood& likelihood_;
  Sample& sample_;
  Sample original_;
  std::shared_ptr<double> on_device_;
  std::vector<double> weights_;
};

}  // namespace

std::vector<Integrals> integrals_at(Likelihood& likelihood, std::span<double const> values) {
  std::vector<Integrals> all;
  all.reserve(likelihood.channels.size());
  for (Channel& channel : likelihood.channels)
    all.push_back(channel.plan.reaction->integrals.value_or(
        Integrals{channel.samples[generated].total, channel.samples[accepted].total_weight,
                  likelihood.integration(channel, generated, values).matrix,
                  likelihood.integration(channel, accepted, values).matrix}));
  return all;
}

Fit completed(Likelihood& likelihood, minimize::Result result) {
  auto const point = likelihood.evaluate(result.values, Likelihood::Wanted::gradient);
  Fit fit{std::move(result), point.by_reaction};
  fit.integrals = integrals_at(likelihood, fit.result.values);
  for (std::size_t r = 0; r < fit.integrals.size() && fit.result.converged; ++r)
    for (auto const& entry : fit.integrals[r].generated)
      if (!std::isfinite(std::abs(entry))) {
        fit.result.converged = false;
        fit.result.failure = "an amplitude of reaction " + likelihood.model.reactions[r].name +
                             " is undefined for one of its generated events, as for four-vectors that are all 0";
      }
  auto const& gradient = point.at.gradient;
  for (std::size_t i = 0; i < gradient.size(); ++i)
    fit.distance +=
        gradient[i] / 4 * minimize::dot(gradient, std::span(fit.result.covariance).subspan(i * gradient.size()));
  return fit;
}

minimize::Result attempt(Likelihood& likelihood, std::vector<double> const& start, int max_calls,
                         minimize::ProgressLog const& progress) {
  try {
    return likelihood.minimize(start, max_calls, progress);
  } catch (InputError const& error) {
    double const unknown = std::nan("");
    std::size_t const n = start.size();
    return {start, std::vector(n, unknown), std::vector(n * n, unknown), HUGE_VAL, 0, false, error.what()};
  }
}

void fit_random_starts(runtime::Context const& context, Likelihood& likelihood, Settings const& settings, Run& run) {
  auto const integrals = integrals_at(likelihood, likelihood.start());
  auto const what = [&](Index start) {
    return fmt::format("random starts, start {} ({} to follow){}", start, settings.starts - start - 1,
                       start > 0 ? fmt::format(", best -2 ln L so far {:f}", run.best.result.minimum) : "");
  };
  repeat_fits(context, settings.starts, false, run, what, [&](Index start, auto const& progress) {
    auto const values = random_start(likelihood, integrals, settings, start);
    add_attempt(settings, completed(likelihood, attempt(likelihood, values, settings.max_calls, progress)), run);
  });
}

void fit_along_scan(runtime::Context const& context, Likelihood& likelihood, minimize::Parameter& scanned,
                    Settings const& settings, Run& run) {
  auto const& values = settings.scan->values;
  auto const what = [&](Index k) { return fmt::format("scan, {} = {:g}", scanned.name, values[k]); };
  scanned.fixed = true;
  repeat_fits(context, std::ssize(values), false, run, what, [&](Index k, auto const& progress) {
    scanned.value = values[k];
    add_attempt(settings, completed(likelihood, attempt(likelihood, likelihood.start(), settings.max_calls, progress)),
                run);
  });
  scanned.value = values[run.best_start];
}

void find_minos_errors(runtime::Context const& context, Likelihood& likelihood, Settings const& settings, Run& run) {
  auto const& parameters = likelihood.model.parameters;
  auto const what = [&](Index k) { return "MINOS, " + parameters[k].name; };
  repeat_fits(context, std::ssize(parameters), true, run, what, [&](Index k, auto const& progress) {
    run.minos.push_back(likelihood.profile(run.best.result, k, settings.max_calls, progress));
  });
}

void fit_replicas(runtime::Context const& context, Likelihood& likelihood, Settings const& settings, Run& run) {
  std::deque<Resampled> samples;
  likelihood.ranks.together([&] {
    for (Channel& channel : likelihood.channels)
      for (Role const role : {data, background})
        if (channel.samples[role].total > 0) samples.emplace_back(likelihood, channel.samples[role]);
  });
  auto const what = [&](Index k) {
    return fmt::format("bootstrap, replica {} ({} to follow)", k, settings.replicas - k - 1);
  };
  repeat_fits(context, settings.replicas, true, run, what, [&](Index k, auto const& progress) {
    auto const seed = static_cast<std::uint32_t>(settings.seed + k);
    for (auto& sample : samples) sample.draw(seed);
    auto const result = attempt(likelihood, run.best.result.values, settings.max_calls, progress);
    run.replicas.push_back({seed, result.minimum, result.failure, result.values, yields_of(likelihood, result),
                            wave_yields_of(likelihood, result)});
  });
}

}  // namespace granary::amplitude::detail
