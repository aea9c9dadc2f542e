// When a long run may look at how it is doing.
#pragma once

#include <algorithm>
#include <functional>

#include "core/runtime/host/ranks.hpp"
#include "core/runtime/host/stopwatch.hpp"

namespace granary::runtime {

/// Runs a costly look every second at most, and so rarely that it takes about 2% of the time.
class Occasion {
 public:
  /// Collective. Calls `look` on all ranks or on none.
  void if_due(Ranks const& ranks, std::function<void()> const& look) {
    if (ranks.max(since_look_.seconds() - wait_) < 0) return;
    Stopwatch const cost;
    look();
    wait_ = std::max(least_wait, 50 * cost.seconds());
    since_look_ = {};
  }

 private:
  static constexpr double least_wait = 1;

  Stopwatch since_look_;
  double wait_ = least_wait;
};

}  // namespace granary::runtime
