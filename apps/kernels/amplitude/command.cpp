#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/job/same_input.hpp"
#include "apps/job/signals.hpp"
#include "apps/kernels/amplitude/answer.hpp"
#include "apps/kernels/amplitude/outputs.hpp"
#include "apps/kernels/amplitude/presenter.hpp"
#include "apps/kernels/minimize/parameters.hpp"
#include "io/amplitude/result_files.hpp"

namespace granary::app {
namespace {

using io::amptools::Config;

/// About what the benchmark's fit takes, with its errors.
constexpr int calls_in_a_job = 30;

void hold_phases(Config& config) {
  auto const warnings = amplitude::hold_free_phases(config.model);
  if (warnings.empty()) return;
  config.warnings.insert(config.warnings.end(), warnings.begin(), warnings.end());
  // The text must still mean the model that is fitted.
  std::vector<double> start;
  start.reserve(config.model.parameters.size());
  for (auto const& parameter : config.model.parameters) start.push_back(parameter.value);
  config.text += io::amptools::seed_text(config.model, start);
}

void warn_of_rare_minimum(Job const& job, amplitude::Run const& run) {
  auto const minima = rank_minima(run.attempts);
  if (minima.size() > 1 && minima.front().starts.size() == 1)
    job.context.warn(
        fmt::format("the starts ended in {} different minima, and only one found the lowest, so there may "
                    "be a lower one still; try more starts",
                    minima.size()));
}

/// Collective. Writes the results of a fit, and says where those of one that failed or was stopped are.
void write_fit_files(Job const& job, AmplitudeOutputs const& outputs, amplitude::Run const& run, Outcome& outcome) {
  auto const& ranks = job.context.ranks;
  bool const is_stopped = run.stop_signal != 0;
  bool const spares_earlier = is_stopped && ranks.max(job.writes_files && outputs.has_earlier_results() ? 1 : 0) > 0;
  bool const trusted = run.best.result.converged && run.rate.verified() && !spares_earlier;
  if (!outcome.problems.empty()) outcome.problems.back().message += ". Where it stopped is in " + outputs.failed_file();
  if (is_stopped)
    outcome.problems.push_back(stopped_by(
        run.stop_signal, fmt::format("The {} starts that had finished are kept, and the best of them is in {}.",
                                     run.attempts.size(), trusted ? outputs.fit_file() : outputs.failed_file())));
  if (auto const unwritten = outputs.seed_and_integral_files(); !trusted && !unwritten.empty())
    job.context.warn(fmt::format("not written, since the fit failed or was stopped: {}", fmt::join(unwritten, ", ")));
  try {
    ranks.together([&] {
      if (job.writes_files) outputs.write(run, trusted);
    });
  } catch (ResourceError const& error) {
    outcome.problems.push_back({impossible, error.what()});  // the answer is still printed
  }
}

class Amplitude : public Kernel {
 public:
  Amplitude()
      : Kernel({.divides_among_ranks = true,
                .sweep_sizes = doubling_sizes(1 << 9, 1 << 26),
                .presenter = &amplitude_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"amplitude",
            "Fit amplitudes to events, from AmpTools' cfg files",
            {"granary amplitude -n 20000", "granary amplitude -c examples/dalitz.cfg -o dalitz.h5",
             "granary amplitude -c examples/dalitz.cfg -m 100000 -r 5 -rs 1 -s seed.cfg"}};
  }

 protected:
  Flags own_flags() override {
    return {as_input(text_flag("-c,--cfg", "FILE",
                               "AmpTools' cfg file. The fit goes to NAME.fit, as its `fit` line says", cfg_)),
            integer_flag("-m,--max-calls", "CALLS", "Give up after so many likelihood calls (default: 10000)", calls_,
                         1, std::numeric_limits<int>::max()),
            integer_flag("-r,--random-starts", "STARTS", "Fit from so many random starts, and rank the minima", starts_,
                         0, 100'000),
            integer_flag("-rs,--random-seed", "SEED", "Of the random starts (default: the clock)", seed_, 0,
                         std::numeric_limits<std::uint32_t>::max()),
            text_flag("-s,--seed-file", "FILE", "Write the result as `initialize` and `parameter` lines", seed_file_),
            switch_flag("-l,--likelihood", "Only print -2 ln L at the starting values", only_likelihood_),
            switch_flag("-H,--hesse", "Changes nothing, since errors always come from the full Hessian", hesse_),
            integer_flag("-n", "EVENTS", "Simulated events of the benchmark; its data are a tenth (default: 1000000)",
                         events_, 5000, Index{1} << 50),
            precision_flag("Amplitude fits run in f64 only", precision_)};
  }

  void prepare(runtime::Ranks const& /*ranks*/) override {
    if (cfg_ && events_) throw InputError("give either -c or -n");
    if (!cfg_ && (starts_ || seed_file_)) throw InputError("-r and -s need a cfg file; name it with -c FILE");
    if (only_likelihood_ && (starts_ > 0 || seed_file_))
      throw InputError("-l fits nothing, so -r and -s do not go with it");
    if (precision_ == runtime::Precision::f32)
      throw InputError(
          "--precision: amplitude fits run in f64 only, since f32 cannot resolve a change of 1 in a sum over many "
          "events");
  }

  Outcome solve(Job const& job) override { return fit_cfg(job, settings_for(job)); }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    return fit_generated(job, events_.value_or(problem.by_size<Index>(200'000, 1'000'000, 10'000'000)),
                         settings_for(job));
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    auto settings = settings_for(job);
    settings.fits = false;
    Outcome result = fit_generated(job, point.size, settings);
    auto& rate = result.rates.front();
    Index const data_events = point.size / 10;
    auto const events = static_cast<double>(point.size + data_events);
    constexpr double bytes_of_event = 3 * 4 * sizeof(double);  // three four-vectors
    rate.cost = {.real_bytes = rate.bytes, .real_flops = rate.flops};
    describe_job(rate, {fmt::format("{} likelihood calls", calls_in_a_job), "events", calls_in_a_job * events / 1e6,
                        events * bytes_of_event, 0});
    return result;
  }

 private:
  [[nodiscard]] amplitude::Settings settings_for(Job const& job) const {
    auto const clock = static_cast<Index>(job.context.ranks.max(static_cast<double>(std::time(nullptr))));
    return {.fits = !only_likelihood_,
            .projects = job.output.has_value(),
            .max_calls = static_cast<int>(calls_.value_or(10000)),
            .starts = starts_.value_or(0),
            .seed = static_cast<std::uint32_t>(seed_.value_or(clock))};
  }

  static Outcome outcome_of(Job const& job, std::shared_ptr<Config const> const& config,
                            amplitude::Settings const& settings, amplitude::Run const& run) {
    Outcome result{{run.rate}, amplitude_answer(config->model, settings, run)};
    if (settings.fits && !run.best.result.converged)
      result.problems.push_back({untrusted, (settings.starts > 0 ? "no start converged; the lowest ended thus: "
                                                                 : "the fit did not converge: ") +
                                                run.best.result.failure});
    if (settings.fits)
      for (auto const& warning : limit_warnings(result.answer)) job.context.warn(warning);
    result.save = [config, run](io::hdf5::Node const& file) { io::amptools::write_amplitude_fit(file, *config, run); };
    return result;
  }

  static Outcome fit_generated(Job const& job, Index events, amplitude::Settings const& settings) {
    amplitude::DalitzBenchmark const problem(events);
    auto run = analyse(job.context, problem.model, problem.sources, settings);
    auto& rate = run.rate;
    if (run.best.result.converged && rate.verified())
      if (auto const check = problem.check(run.best.result); !check.passed()) {
        rate.error = check.error;
        rate.tolerance = check.tolerance;
      }
    return outcome_of(job, std::make_shared<Config>(Config{.model = problem.model}), settings, run);
  }

  [[nodiscard]] Outcome fit_cfg(Job const& job, amplitude::Settings settings) const {
    auto const& ranks = job.context.ranks;
    auto const config = std::make_shared<Config>();
    AmplitudeOutputs const outputs(*config, settings, seed_file_);
    auto const on_root = [&](auto const& work) {
      ranks.together([&] {
        if (job.writes_files) work();
      });
    };
    ranks.together([&] { *config = io::amptools::read_cfg(*cfg_); });
    require_same_input(ranks, *cfg_ + ", or a file that it includes,", config->text);
    require_same_files(ranks, config->data_files);
    if (settings.fits) hold_phases(*config);
    on_root([&] { outputs.check(job.output, job.context.warn); });
    for (auto const& warning : config->warnings) job.context.warn(warning);
    settings.ranges = config->ranges;
    settings.finished = [&](Index start, amplitude::Fit const& fit) {
      if (start == 0) catch_stop_signals();  // from now on there is something to keep
      on_root([&] { outputs.write_start(start, fit); });
    };

    auto const run = analyse(job.context, config->model, config->sources, settings);
    Outcome result = outcome_of(job, config, settings, run);
    warn_of_rare_minimum(job, run);
    if (settings.fits) write_fit_files(job, outputs, run, result);
    return result;
  }

  std::optional<std::string> cfg_, seed_file_;
  std::optional<Index> calls_, starts_, seed_, events_;
  bool only_likelihood_ = false, hesse_ = false;
};

}  // namespace

std::unique_ptr<Kernel> amplitude_command() {
  return std::make_unique<Amplitude>();
}

}  // namespace granary::app
