// Cuts a long run into legs, between which it can write a checkpoint.
#pragma once

#include <functional>
#include <granary/index.hpp>
#include <optional>
#include <stdexcept>

#include "core/runtime/host/ranks.hpp"
#include "core/runtime/host/stopwatch.hpp"

namespace granary::runtime {

/// A signal ended the run, after its checkpoint was written. Thrown on all ranks.
struct Interrupted : std::runtime_error {
  explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}
  int signal;
};

/// A state failed verification, and must not replace the last checkpoint. Thrown on all ranks.
struct Untrusted : std::runtime_error {
  explicit Untrusted(Index steps)
      : std::runtime_error("the state after " + std::to_string(steps) +
                           " steps failed verification, and was not written") {}
};

class Pacer {
 public:
  /// Between checkpoints; 0 for never.
  struct Interval {
    Index steps = 0;
    double seconds = 0;
  };

  /// `signal` gives the number of a signal that this rank has caught, or 0.
  Pacer(Ranks const& ranks, Interval interval, std::function<int()> signal)
      : ranks_(ranks), interval_(interval), signal_(std::move(signal)) {}

  /// Collective. Takes `steps` more steps by calling `leg`, which must wait for the device. Before a leg, it may call
  /// `save` with the number of steps since its construction, so a checkpoint always has steps left to do.
  void advance(Index steps, std::function<void(Index)> const& leg, std::function<void(Index)> const& save);

 private:
  Ranks ranks_;
  Interval interval_;
  std::function<int()> signal_;
  Index done_ = 0;
  Index saved_ = 0;
  Index longest_leg_ = 1;
  Stopwatch since_saved_;
};

}  // namespace granary::runtime
