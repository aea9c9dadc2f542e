#pragma once

#include "core/nbody/host/accuracy.hpp"

namespace granary::nbody {

struct Run {
  Measurement rate;
  State state;      ///< after the last step
  Index steps = 0;  ///< fewer than were asked for if the run blew up, or is at a checkpoint
  double energy_start = 0;
  double energy_end = 0;
  Verdict verdict;
  std::vector<double> history;  ///< if wanted, and the context has a pacer: steps and energies in turn
};

/// Throws ResourceError if a run of this many bodies does not fit.
void require_memory(runtime::Context const& context, Index count, runtime::Precision precision);

/// A seeded Plummer sphere of total mass 1 and energy near -1/4.
State plummer_sphere(Index count);

/// Told the run so far, without a rate, once its state has been verified and has not blown up.
using Checkpoint = std::function<void(Run const&)>;

/// Collective; every rank has the whole state. If the context has a pacer, `checkpoint` is called, and each body is
/// tracked and judged. Otherwise only the total energy is.
Run simulate(runtime::Context const& context, State start, Settings const& settings, Checkpoint const& checkpoint = {});

}  // namespace granary::nbody
