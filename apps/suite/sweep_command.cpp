#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "apps/commands.hpp"
#include "apps/job/signals.hpp"
#include "apps/study/pinned_copies.hpp"
#include "apps/suite/ceilings.hpp"
#include "apps/suite/members.hpp"
#include "apps/suite/off_curve.hpp"
#include "core/ceilings/host/driver.hpp"
#include "core/runtime/host/device_info.hpp"
#include "core/runtime/host/stopwatch.hpp"

namespace granary::app {
namespace {

/// What one size of a kernel gave.
struct MeasuredSize {
  std::vector<Measurement> rates = {};  ///< each rank's of the job, and any other that failed verification
  double rate = 0;                      ///< the slowest rank's, the same on all ranks
  double job_seconds = 0;               ///< likewise
  double pinned_seconds = 0;            ///< for the job's copies from and to pinned memory
  double spent = 0;                     ///< seconds, with set-up and tuning
  bool is_settled = false;              ///< it has been measured twice, or is wrong
};

/// One kernel's way through its sizes.
struct KernelSweep {
  std::unique_ptr<Kernel> kernel;
  std::vector<Index> sizes;
  std::vector<MeasuredSize> measured = {};
  std::optional<std::size_t> doubted = {};  ///< a size that fell off the curve, and is next
  std::vector<std::string> advice = {};     ///< of the largest size; small ones all draw that about the cache
  double spent = 0;
  bool stopped = false;  ///< by a lack of memory, or a failure

  [[nodiscard]] std::size_t next() const { return doubted.value_or(measured.size()); }
  [[nodiscard]] bool goes_on() const { return !stopped && next() < sizes.size(); }

  /// The seconds that the next size will take.
  [[nodiscard]] double expected() const {
    if (doubted) return measured[*doubted].spent;
    if (measured.empty()) return 0;
    double const before = measured.size() > 1 ? measured[measured.size() - 2].job_seconds : 0;
    return measured.back().spent * (before > 0 ? std::clamp(measured.back().job_seconds / before, 2.0, 8.0) : 2);
  }

  void add(MeasuredSize size) {
    measured.push_back(std::move(size));
    std::vector<double> curve(measured.size());
    std::transform(measured.begin(), measured.end(), curve.begin(), [](auto const& one) { return one.rate; });
    doubted = point_off_curve(curve);
    if (doubted && measured[*doubted].is_settled) doubted.reset();
  }

  /// Keeps the faster measurement of the doubted size, or a wrong one, and tells the answer of both.
  void settle(MeasuredSize again, Json& answer) {
    auto& first = measured[*std::exchange(doubted, std::nullopt)];
    auto const& rate = first.rates.front();
    answer["measured_again"].push_back(
        {{"name", rate.name}, {"size", rate.size}, {"first", first.rate}, {"second", again.rate}});
    if (again.is_settled || again.rate > first.rate) first = std::move(again);
    first.is_settled = true;
  }
};

class Sweep : public Computation {
 public:
  explicit Sweep(Examples examples) : examples_(std::move(examples)) {}

  [[nodiscard]] About about() const override {
    return {"sweep", "Run every kernel over a range of sizes, and measure the machine's ceilings", examples_};
  }
  [[nodiscard]] std::optional<double> planned_seconds() const override { return budget_; }

 protected:
  Outcome outcome(Job const& job) override {
    runtime::Stopwatch const watch;
    auto const elapsed = [&] { return job.context.ranks.max(watch.seconds()); };
    catch_stop_signals();
    Outcome all;
    auto sweeps = sweeps_for(job, all);
    measure_ceilings(job, all);
    int signal = 0;
    // The turn goes to the kernel that will then have had the least time, so they share the budget evenly.
    for (double now = elapsed();;) {
      KernelSweep* turn = nullptr;
      for (auto& sweep : sweeps) {
        bool const fits = sweep.goes_on() && (sweep.measured.empty() || now + sweep.expected() <= budget_);
        if (fits && (turn == nullptr || sweep.spent + sweep.expected() < turn->spent + turn->expected())) turn = &sweep;
      }
      if (turn == nullptr) break;
      signal = job.context.stop_signal();
      if (signal != 0) break;
      take_size(job, *turn, all, std::min(1.0, now / budget_));
      double const before = std::exchange(now, elapsed());
      turn->spent += now - before;
    }

    for (auto const& sweep : sweeps) {
      for (auto const& size : sweep.measured) {
        all.rates.insert(all.rates.end(), size.rates.begin(), size.rates.end());
        if (size.pinned_seconds > 0) note_pinned_seconds(all.answer, size.rates.front(), size.pinned_seconds);
      }
      for (auto const& advice : sweep.advice) job.context.advise(advice);
      auto const name = sweep.kernel->about().name;
      bool const too_large = all.answer.contains("skipped") && all.answer["skipped"].contains(name);
      char const* const cut_short_by = signal != 0 ? "signal" : "budget";
      all.answer["ended_by"][name] = too_large                                    ? "memory"
                                     : sweep.stopped                              ? "failure"
                                     : sweep.measured.size() < sweep.sizes.size() ? cut_short_by
                                                                                  : "range";
    }
    if (signal != 0) {
      all.problems.push_back(stopped_by(signal, "The sizes that had finished are kept."));
    } else if (std::all_of(sweeps.begin(), sweeps.end(), [](auto const& sweep) { return sweep.measured.empty(); })) {
      all.problems.push_back({impossible, "no kernel could run"});
    }
    all.answer["budget"] = budget_;
    all.answer["seconds"] = elapsed();
    return all;
  }

  Flags own_flags() override {
    return {only_flag(only_),
            {"--budget", "TIME",
             "For the whole sweep, as in 30s or 10m; no size is begun that would overrun it (default: 2m)",
             [this](Flag::Words const& words) { budget_ = duration_seconds(words.front(), 1); }},
            precision_flag("For the kernels that have both (default: that of each kernel's benchmark)", precision_)};
  }

  void prepare(runtime::Ranks const& /*ranks*/) override {
    for (auto const& kernel : all_kernels())
      if (auto const name = kernel->about().name;
          kernel->traits().sweep_sizes.empty() && std::count(only_.begin(), only_.end(), name) > 0)
        throw InputError(fmt::format("--only: a sweep does not cover {0}; run `granary {0}` instead", name));
  }

 private:
  std::vector<KernelSweep> sweeps_for(Job const& job, Outcome& all) const {
    std::vector<KernelSweep> sweeps;
    for (auto& kernel : suite_kernels(job, only_, all)) {
      auto sizes = kernel->traits().sweep_sizes;
      if (!sizes.empty()) sweeps.push_back({std::move(kernel), std::move(sizes)});
    }
    return sweeps;
  }

  /// On a GPU, times the copies of each rank's part of a job.
  static void add_transfers(Job const& job, MeasuredSize& size) {
    if (size.rates.empty() || !runtime::build().gpu) return;
    auto const& first = size.rates.front();
    double const parts = first.rank == Measurement::all_ranks ? job.context.ranks.size() : 1;
    auto const seconds =
        ceilings::transfer_seconds(job.context, first.cost.input_bytes / parts, first.cost.output_bytes / parts);
    for (auto& rate : size.rates) rate.cost.transfer_seconds = seconds.pageable;
    size.pinned_seconds = seconds.pinned;
  }

  /// Collective.
  static MeasuredSize measured_size(Job const& job, std::vector<Measurement> const& rates) {
    auto const& ranks = job.context.ranks;
    MeasuredSize size;
    std::copy_if(rates.begin(), rates.end(), std::back_inserter(size.rates), [](auto& m) { return m.cost.known(); });
    add_transfers(job, size);
    double slowest = 0;  // seconds for a unit of work
    for (auto const& m : size.rates) slowest = std::fmax(slowest, 1 / m.value);
    size.rate = 1 / ranks.max(slowest);
    size.job_seconds = ranks.max(size.rates.empty() ? 0 : size.rates.front().cost.job_seconds);
    bool const is_wrong = std::any_of(rates.begin(), rates.end(), [](auto const& m) { return !m.verified(); });
    size.is_settled = ranks.max(is_wrong || size.rates.empty() ? 1 : 0) > 0;
    if (size.is_settled) size.rate = std::nan("");
    std::copy_if(rates.begin(), rates.end(), std::back_inserter(size.rates),
                 [](auto const& m) { return !m.cost.known() && !m.verified(); });
    return size;
  }

  void take_size(Job const& job, KernelSweep& sweep, Outcome& all, double part_done) const {
    runtime::Stopwatch const watch;
    std::string const name = sweep.kernel->about().name;
    std::vector<std::string> advice;
    Job each = job;
    each.output.reset();
    each.context.advise = [&](std::string const& text) { advice.push_back(text); };
    std::size_t const place = sweep.next();
    auto const stage =
        fmt::format("sweep, {}, size {} of {}{}", name, place + 1, sweep.sizes.size(), sweep.doubted ? " again" : "");
    each.context.progress = [&](std::string const&, double) { job.context.progress(stage, part_done); };
    job.context.progress(stage, part_done);
    // Short samples are noisy, and more of them cost next to nothing.
    if (place == 0 || sweep.measured[place - 1].job_seconds < 0.002)
      each.context.repeat = job.context.repeat.value_or(9);
    sweep.stopped = !attempt(job, name, all, [&] {
      Outcome const one = sweep.kernel->sweep_outcome(each, {sweep.sizes[place], precision_});
      MeasuredSize size = measured_size(job, one.rates);
      size.spent = job.context.ranks.max(watch.seconds());
      all.problems.insert(all.problems.end(), one.problems.begin(), one.problems.end());
      if (sweep.doubted) return sweep.settle(std::move(size), all.answer);
      sweep.advice = advice;
      sweep.add(std::move(size));
    });
  }

  double budget_ = 120;
  Flag::Words only_;
  std::optional<runtime::Precision> precision_;
  Examples examples_;
};

}  // namespace

std::unique_ptr<Command> sweep_command(Examples examples) {
  return std::make_unique<Sweep>(std::move(examples));
}

}  // namespace granary::app
