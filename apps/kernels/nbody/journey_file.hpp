// A run with --time, as an outcome and as a checkpoint.
#pragma once

#include "apps/job/checkpoint.hpp"
#include "apps/job/outcome.hpp"
#include "core/nbody/host/journey.hpp"

namespace granary::app {

/// The answer, the problems and the datasets of the journey as it is now.
Outcome journey_outcome(nbody::Plan const& plan, std::shared_ptr<nbody::Journey> const& journey,
                        Checkpoint const& record);

/// The plan of an unfinished run with --time, if the checkpoint is of one.
std::optional<nbody::Plan> read_plan(io::hdf5::Node const& file);

/// Adds the rest of such a checkpoint, but for its snapshots, to a journey that has its bodies.
void read_journey(io::hdf5::Node const& file, nbody::Plan const& plan, nbody::Journey& journey);

/// Those of an earlier output, which the journey then adds to.
void read_snapshots(io::hdf5::Node const& file, nbody::Journey& journey);

}  // namespace granary::app
