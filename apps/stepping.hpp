#pragma once

#include "apps/checkpoint.hpp"
#include "apps/computation.hpp"

namespace granary::app {

/// A kernel that takes many steps, divided among the ranks. With an output, it writes checkpoints there.
class Stepping : public Kernel {
 public:
  [[nodiscard]] bool writes_checkpoints() const final { return output_ || resume_; }

 protected:
  /// Told the state so far, on all ranks.
  using Write = std::function<void(Outcome const&)>;

  [[nodiscard]] bool divides_among_ranks() const final { return true; }
  Flags own_flags() final;
  void settle(runtime::Ranks const& ranks) final;
  Outcome compute(Job const& job) final;

  /// The flags that say what to run, none of which goes with --resume.
  virtual Flags run_flags() = 0;
  /// Takes the steps: those that `resumed_` has left, if there is one. Outcomes must save a Checkpoint.
  virtual Outcome step(Job const& job, Write const& write_checkpoint) = 0;
  /// Of this run, after `done` of the steps that it had left.
  [[nodiscard]] Checkpoint checkpoint(Index done, Index remaining, runtime::Precision chosen) const;

  std::optional<Checkpoint> resumed_;

 private:
  [[nodiscard]] Outcome finished(Job const& job) const;

  std::optional<std::string> resume_;
  std::optional<runtime::Pacer::Interval> interval_;
  std::string described_by_;  ///< one of the run's flags that was given
};

}  // namespace granary::app
