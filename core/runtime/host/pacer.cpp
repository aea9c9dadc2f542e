#include "core/runtime/host/pacer.hpp"

#include <algorithm>
#include <array>

namespace granary::runtime {

void Pacer::advance(Index steps, std::function<void(Index)> const& leg, std::function<void(Index)> const& save) {
  // Open MPI kills its ranks a second after it has passed SIGTERM on to them.
  constexpr double leg_seconds = 0.05;
  for (Index const end = done_ + steps; done_ < end;) {
    Index const to_checkpoint = interval_.steps > 0 ? interval_.steps - done_ % interval_.steps : end - done_;
    Index const length = std::min({longest_leg_, end - done_, to_checkpoint});
    // Clocks and signals differ among the ranks, and they must all decide alike.
    std::array seen{static_cast<double>(signal_()), since_saved_.seconds()};
    ranks_.max(seen);
    bool const due = (interval_.steps > 0 && done_ % interval_.steps == 0) ||
                     (interval_.seconds > 0 && seen[1] >= interval_.seconds);
    if (done_ > 0 && (seen[0] > 0 || (due && done_ > saved_))) {
      save(done_);
      saved_ = done_;
      since_saved_ = {};
      if (seen[0] > 0) throw Interrupted(static_cast<int>(seen[0]));
    }
    Stopwatch const watch;
    leg(length);
    done_ += length;
    if (length == longest_leg_ && ranks_.max(watch.seconds()) < leg_seconds) longest_leg_ *= 2;
  }
}

}  // namespace granary::runtime
