#pragma once

#include "apps/job/checkpoint.hpp"
#include "apps/job/kernel.hpp"

namespace granary::app {

/// A kernel that takes many steps, divided among the ranks. With an output, it writes checkpoints there.
/// A user's run without one still stops at a signal, and says how far it came.
class Stepping : public Kernel {
 public:
  [[nodiscard]] bool writes_checkpoints() const final { return output_ || resume_; }

 protected:
  /// Writes the state so far as a checkpoint, if there is an output. Collective.
  using WriteCheckpoint = std::function<void(Outcome const&)>;
  /// Takes the steps: those that `resumed_` has left, if there is one. Its outcomes must save a Checkpoint.
  using TakeSteps = std::function<Outcome(Job const&, WriteCheckpoint const&)>;

  using Kernel::Kernel;

  Flags own_flags() final;
  /// A kernel that checks flags of its own calls this after that.
  void prepare(runtime::Ranks const& ranks) override;
  /// The flags that say what to run, none of which goes with --resume.
  virtual Flags run_flags() = 0;

  /// Runs `take_steps` so that it writes checkpoints when they are due, and stops at one after a signal.
  Outcome with_checkpoints(Job const& job, TakeSteps const& take_steps) const;
  /// Of this run, after `done` of the steps that it had left.
  [[nodiscard]] Checkpoint checkpoint(Index done, Index remaining, runtime::Precision chosen) const;

  std::optional<Checkpoint> resumed_;

 private:
  [[nodiscard]] Outcome finished(Job const& job) const;
  /// Collective. Marks a state as stopped if a signal has come. Its own warnings are passing ones, since the kernel
  /// judges the final state afresh.
  [[nodiscard]] Outcome as_checkpoint(Job const& job, Outcome state) const;
  /// Collective. Those that the run had been given before its checkpoint, such as about its input.
  void repeat_lasting_warnings(Job const& job) const;

  std::optional<std::string> resume_;
  std::optional<runtime::Pacer::Interval> interval_;
  std::string described_by_;  ///< one of the run's flags that was given
};

}  // namespace granary::app
