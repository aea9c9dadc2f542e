// The command for one kernel. It solves a user's problem, or times a generated one: alone, in `run` or in `sweep`.
#pragma once

#include "apps/job/computation.hpp"
#include "io/text/about.hpp"

namespace granary::app {

class Presenter;

struct KernelTraits {
  /// If not, each rank takes the whole problem for itself and keeps its own rates, and its jobs have one rank.
  bool divides_among_ranks = false;
  /// Its rates are those of links. So `run` wants several ranks for it, and does not expect their rates to agree.
  bool measures_links = false;
  /// Ascending, in a measure of the kernel's own. `sweep` tries them until time or memory runs out.
  std::vector<Index> sweep_sizes = {};
  /// Why this build cannot run it; empty if it can.
  std::string unavailable = {};
  /// Without one, the answer is shown as a table of its values.
  Presenter const* presenter = nullptr;
};

enum class SuiteSize { small, medium, large };

/// The generated problem to time, as far as the kernel's own flags leave that open.
struct Benchmark {
  SuiteSize size = SuiteSize::medium;
  std::optional<runtime::Precision> precision = {};
  bool in_suite = false;

  template <class T>
  [[nodiscard]] T by_size(T small, T medium, T large) const {
    if (size == SuiteSize::small) return small;
    return size == SuiteSize::medium ? medium : large;
  }
};

struct SweepPoint {
  Index size;  ///< one of the kernel's `sweep_sizes`
  std::optional<runtime::Precision> precision;
};

class Kernel : public Computation {
 public:
  [[nodiscard]] KernelTraits const& traits() const { return traits_; }

  /// Collective, like the next.
  Outcome suite_outcome(Job const& job, Benchmark const& problem);
  Outcome sweep_outcome(Job const& job, SweepPoint const& point);

 protected:
  explicit Kernel(KernelTraits traits) : traits_(std::move(traits)) {}

  /// Times a generated problem.
  virtual Outcome benchmark(Job const& job, Benchmark const& problem) = 0;
  /// Solves the user's problem. A kernel needs this if it has an `input_flag`.
  virtual Outcome solve(Job const& job);
  /// Times a generated problem of that size, does no more than it must, and fills in the `cost` of the main rate, all
  /// but `transfer_seconds`. A kernel needs this if it has `sweep_sizes`.
  virtual Outcome sweep_point(Job const& job, SweepPoint const& point);

  /// A flag may change what the traits say.
  [[nodiscard]] virtual bool divides_this_job() const { return traits_.divides_among_ranks; }

  /// Runs `work`, and puts the name of any input file before a complaint about it.
  template <class Work>
  auto about_input(Work const& work) const {
    return input_ ? io::about(*input_, work) : work();
  }

  std::optional<runtime::Precision> precision_;  ///< for the flag --precision

 private:
  Outcome outcome(Job const& job) final;
  /// Runs `work` on all ranks together, or on each alone.
  Outcome over_ranks(Job const& job, std::function<Outcome(Job const&)> const& work) const;

  KernelTraits traits_;
};

/// For `sweep_sizes`: 16, 32, 64, ...; with half steps 16, 24, 32, 48, ...
std::vector<Index> doubling_sizes(Index first, Index last, bool half_steps = false);

/// What a user would do between copying a problem to the device and fetching the answer.
struct SweptJob {
  std::string name;     ///< the same at every size: "100 sweeps"
  std::string counted;  ///< what the product of the rate's extents counts: "bodies"
  double work;          ///< in the units of the rate's numerator
  double input_bytes;
  double output_bytes;
};

/// Fills in a rate's cost, but for the real bytes and flops.
void describe_job(Measurement& rate, SweptJob job);

}  // namespace granary::app
