#pragma once

#include <chrono>

namespace granary::runtime {

/// Wall time on the host, for budgets and pacing. Rates are timed by timing.hpp, which waits for the device.
class Stopwatch {
 public:
  /// Since its construction.
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace granary::runtime
