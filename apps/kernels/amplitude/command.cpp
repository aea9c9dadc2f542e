#include <fmt/format.h>

#include <ctime>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/kernels/amplitude/bins.hpp"
#include "apps/kernels/amplitude/presenter.hpp"

namespace granary::app {
namespace {

using io::amptools::Config;

/// About what the benchmark's fit takes, with its errors.
constexpr int calls_in_a_job = 30;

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
             "granary amplitude -c examples/dalitz.cfg -m 100000 -r 5 -rs 1 -s seed.cfg",
             "granary amplitude -c examples/dalitz.cfg --minos --bootstrap 20 -rs 1"}};
  }

 protected:
  Flags own_flags() override {
    return {as_input(cfg_flag()),
            integer_flag("-m,--max-calls", "CALLS", "Give up after so many likelihood calls (default: 10000)", calls_,
                         1, std::numeric_limits<int>::max()),
            integer_flag("-r,--random-starts", "STARTS", "Fit from so many random starts, and rank the minima", starts_,
                         0, 100'000),
            integer_flag("-rs,--random-seed", "SEED", "Of the random starts and the first replica (default: the clock)",
                         seed_, 0, std::numeric_limits<std::uint32_t>::max()),
            text_flag("-s,--seed-file", "FILE", "Write the result as `initialize` and `parameter` lines", seed_file_),
            switch_flag("-l,--likelihood", "Only print -2 ln L at the starting values", only_likelihood_),
            switch_flag("-H,--hesse", "Changes nothing, since errors always come from the full Hessian", hesse_),
            switch_flag("--minos", "Also give each parameter's errors from its profile", minos_),
            text_flag("-p,--scan", "PARAMETER", "Fit with it held at each value of its `parScan` line", scanned_),
            integer_flag("--bootstrap", "REPLICAS",
                         "Also fit so many resamplings of the data, and give the spread of each result", replicas_, 2,
                         100'000),
            events_flag(),
            precision_flag("Amplitude fits run in f64 only", precision_)};
  }

  void prepare(runtime::Ranks const& ranks) override {
    refuse_contradictions();
    if (cfgs_.empty()) return;
    inputs_ = read_cfgs(ranks, cfgs_, {.scanned = scanned_, .resamples_data = !replicas_});
    read_ahead_.emplace(inputs_.front().config->event_bytes, ranks);
  }

  void refuse_contradictions() const {
    bool const refits = minos_ || scanned_ || replicas_;
    if (!cfgs_.empty() && events_) throw InputError("give either -c or -n EVENTS; for MINOS, -n takes no number");
    if (cfgs_.empty() && (starts_ || seed_file_)) throw InputError("-r and -s need a cfg file; name it with -c FILE");
    if (cfgs_.empty() && refits)
      throw InputError("--minos, -n without a number, -p and --bootstrap need a cfg file; name it with -c FILE");
    if (only_likelihood_ && (starts_ > 0 || seed_file_))
      throw InputError("-l fits nothing, so -r and -s do not go with it");
    if (only_likelihood_ && refits)
      throw InputError("-l fits nothing, so --minos, -p and --bootstrap do not go with it");
    if (scanned_ && (starts_ > 0 || replicas_ || cfgs_.size() > 1))
      throw InputError(
          "-p scans one cfg from its own starting values, so -r, --bootstrap and further cfgs do not go with it");
    if (precision_ == runtime::Precision::f32)
      throw InputError(
          "--precision: amplitude fits run in f64 only, since f32 cannot resolve a change of 1 in a sum over many "
          "events");
  }

  Outcome solve(Job const& job) override {
    return inputs_.size() > 1 ? fit_bins(job, inputs_, settings_for(job), seed_file_)
                              : fit_cfg(job, inputs_.front(), settings_for(job), seed_file_);
  }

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
            .seed = static_cast<std::uint32_t>(seed_.value_or(clock)),
            .minos = minos_,
            .replicas = replicas_.value_or(0)};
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
    return amplitude_outcome(job, std::make_shared<Config>(Config{.model = problem.model}), settings, run);
  }

  Flag cfg_flag() {
    return {.names = "-c,--cfg",
            .value = "FILE...",
            .help =
                "AmpTools' cfg file. The fit goes to NAME.fit, as its `fit` line says. Several, such as one for each "
                "mass bin, give one table",
            .take = [this](Flag::Words const& words) { cfgs_.insert(cfgs_.end(), words.begin(), words.end()); },
            .most_words = Flag::any_number};
  }

  /// Without a number it is GlueX's flag for MINOS.
  Flag events_flag() {
    Flag flag = integer_flag("-n", "[EVENTS]",
                             "Simulated events of the benchmark; its data are a tenth (default: 1000000). Alone, with "
                             "-c: the same as --minos",
                             events_, 5000, Index{1} << 50);
    flag.least_words = 0;
    flag.take = [this, take = flag.take](Flag::Words const& words) {
      if (words.empty() || words.front().empty()) {
        minos_ = true;
      } else {
        take(words);
      }
    };
    return flag;
  }

  std::vector<std::string> cfgs_;
  std::optional<std::string> seed_file_, scanned_;
  std::optional<Index> calls_, starts_, seed_, events_, replicas_;
  bool only_likelihood_ = false, hesse_ = false, minos_ = false;
  std::vector<CfgInput> inputs_;
  std::optional<io::amptools::ReadAhead> read_ahead_;
};

}  // namespace

std::unique_ptr<Kernel> amplitude_command() {
  return std::make_unique<Amplitude>();
}

}  // namespace granary::app
