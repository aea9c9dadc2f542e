#pragma once

#include "core/nbody/host/state.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::nbody {

struct Settings {
  Index steps = 0;
  double dt = 0;
  double softening = 0;
  runtime::Precision precision = runtime::Precision::f64;
};

struct Run {
  Measurement rate;
  State state;  ///< after the last step
  double energy_start = 0;
  double energy_end = 0;
  std::vector<double> history;  ///< if the context has a pacer: steps and energies in turn
};

/// Throws ResourceError if a run of this many bodies does not fit.
void require_memory(runtime::Context const& context, Index count, runtime::Precision precision);

/// A seeded Plummer sphere of total mass 1 and energy near -1/4.
State plummer_sphere(Index count);

/// Told the state after some of the steps, once that has been verified, and the energy before the first.
using Checkpoint = std::function<void(State const& state, Index steps, double energy_start)>;

/// Collective; every rank has the whole state. `checkpoint` is called if the context has a pacer.
Run simulate(runtime::Context const& context, State start, Settings const& settings, Checkpoint const& checkpoint = {});

}  // namespace granary::nbody
