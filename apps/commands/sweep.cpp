#include <fmt/format.h>

#include "apps/ceilings.hpp"
#include "apps/commands.hpp"
#include "apps/suite.hpp"
#include "core/ceilings/detail/driver.hpp"
#include "core/runtime/detail/device.hpp"
#include "core/runtime/detail/stopwatch.hpp"

namespace granary::app {
namespace {

/// One kernel's way through its sizes.
struct Climb {
  std::unique_ptr<Kernel> kernel;
  std::vector<Index> sizes;
  std::size_t next = 0;
  std::vector<Measurement> rates = {};
  std::vector<std::string> warnings = {};  ///< of the latest size; small ones all draw that about the cache
  double spent = 0;
  double latest = 0;       ///< seconds for the latest size, with its set-up and tuning
  double job_seconds = 0;  ///< at that size
  double growth = 2;       ///< of the job's time from the size before
  bool stopped = false;    ///< by a lack of memory, or a failure

  [[nodiscard]] bool goes_on() const { return !stopped && next < sizes.size(); }
  [[nodiscard]] double expected() const { return latest * growth; }
};

class Sweep : public Computation {
 public:
  [[nodiscard]] About about() const override {
    return {"sweep",
            "Run every kernel over a range of sizes, and measure the machine's ceilings",
            {"granary sweep --only nbody,lu --budget 4s -o sweep.h5"}};
  }

  Outcome outcome(Job const& job) override {
    runtime::Stopwatch const watch;
    auto const elapsed = [&] { return job.context.ranks.max(watch.seconds()); };
    Outcome all;
    auto climbs = climbs_for(job, all);
    measure_ceilings(job, all);
    // The turn goes to the kernel that will then have had the least time, so they share the budget evenly.
    for (double now = elapsed();;) {
      Climb* turn = nullptr;
      for (auto& climb : climbs) {
        bool const fits = climb.goes_on() && (climb.next == 0 || now + climb.expected() <= budget_);
        if (fits && (turn == nullptr || climb.spent + climb.expected() < turn->spent + turn->expected())) turn = &climb;
      }
      if (turn == nullptr) break;
      take_size(job, *turn, all, std::min(1.0, now / budget_));
      double const before = std::exchange(now, elapsed());
      turn->spent += turn->latest = now - before;
    }

    for (auto const& climb : climbs) {
      all.rates.insert(all.rates.end(), climb.rates.begin(), climb.rates.end());
      for (auto const& warning : climb.warnings) job.context.warn(warning);
      auto const name = climb.kernel->about().name;
      bool const too_large = all.answer.contains("skipped") && all.answer["skipped"].contains(name);
      all.answer["ended_by"][name] = too_large         ? "memory"
                                     : climb.stopped   ? "failure"
                                     : climb.goes_on() ? "budget"
                                                       : "range";
    }
    if (std::all_of(climbs.begin(), climbs.end(), [](auto const& climb) { return climb.rates.empty(); }))
      all.problems.push_back({impossible, "no kernel could run"});
    all.answer["budget"] = budget_;
    all.answer["seconds"] = elapsed();
    return all;
  }

 protected:
  Flags own_flags() override {
    return {only_flag(only_),
            {"--budget", "TIME",
             "For the whole sweep, as in 30s or 10m; no size is begun that would overrun it (default: 2m)",
             [this](Flag::Words const& words) { budget_ = duration_seconds(words.front(), 1); }},
            precision_flag("For the kernels that have both (default: f32 for nbody, else f64)", precision_)};
  }

  void validate() const override {
    for (auto const& kernel : all_kernels())
      if (auto const name = kernel->about().name;
          kernel->sweep_sizes().empty() && std::count(only_.begin(), only_.end(), name) > 0)
        throw InputError(fmt::format("--only: a sweep does not cover {0}; run `granary {0}` instead", name));
  }

 private:
  std::vector<Climb> climbs_for(Job const& job, Outcome& all) const {
    std::vector<Climb> climbs;
    for (auto& kernel : suite_kernels(job, only_, all)) {
      auto sizes = kernel->sweep_sizes();
      kernel->precision = precision_;
      if (!sizes.empty()) climbs.push_back({std::move(kernel), std::move(sizes)});
    }
    return climbs;
  }

  /// On a GPU, times the copies of each rank's part of a job.
  static void add_transfers(Job const& job, std::vector<Measurement>& rates) {
    for (std::size_t k = 0; k < rates.size() && runtime::build().gpu; ++k) {
      auto& cost = rates[k].cost;
      double const parts = rates[k].rank == Measurement::all_ranks ? job.context.ranks.size() : 1;
      cost.transfer_seconds = rates[k].rank > 0 ? rates[k - 1].cost.transfer_seconds
                                                : ceilings::transfer_seconds(job.context, cost.input_bytes / parts,
                                                                             cost.output_bytes / parts);
    }
  }

  static void take_size(Job const& job, Climb& climb, Outcome& all, double part_done) {
    std::string const name = climb.kernel->about().name;
    std::vector<std::string> warnings;
    Job each = job;
    each.output.reset();
    each.context.warn = [&](std::string const& text) { warnings.push_back(text); };
    each.context.progress = [&](std::string const&, double) { job.context.progress("sweep: " + name, part_done); };
    // Short samples are noisy, and more of them cost next to nothing.
    if (climb.job_seconds < 0.002) each.context.repeat = job.context.repeat.value_or(9);
    climb.kernel->swept_size = climb.sizes[climb.next++];
    climb.stopped = !attempt(job, name, all, [&] {
      Outcome one = climb.kernel->outcome(each);
      std::vector<Measurement> kept, wrong;
      for (auto const& rate : one.rates) {
        if (rate.cost.known()) kept.push_back(rate);
        if (!rate.cost.known() && !rate.verified()) wrong.push_back(rate);
      }
      add_transfers(job, kept);
      double const seconds = job.context.ranks.max(kept.empty() ? 0 : kept.front().cost.job_seconds);
      climb.growth = climb.job_seconds > 0 ? std::clamp(seconds / climb.job_seconds, 2.0, 8.0) : 2;
      climb.job_seconds = seconds;
      climb.warnings = warnings;
      for (auto const& rates : {kept, wrong}) climb.rates.insert(climb.rates.end(), rates.begin(), rates.end());
      all.problems.insert(all.problems.end(), one.problems.begin(), one.problems.end());
    });
  }

  double budget_ = 120;
  Flag::Words only_;
  std::optional<runtime::Precision> precision_;
};

}  // namespace

std::unique_ptr<Command> sweep_command() {
  return std::make_unique<Sweep>();
}

}  // namespace granary::app
