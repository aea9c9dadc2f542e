// Bodies in inputs and outputs.
#pragma once

#include <granary/io.hpp>

#include "apps/job/outcome.hpp"
#include "core/nbody/host/state.hpp"
#include "io/arrays/given_arrays.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app {

/// What an output remembers of its run, so that another can go on from it.
struct Clock {
  double dt = 0.001;
  double softening = 0;
  double time = 0;
  double steps = 0;  ///< of leapfrog
  double gravity = 1;

  [[nodiscard]] Clock after(Index more_steps) const {
    auto const taken = static_cast<double>(more_steps);
    return {dt, softening, time + taken * dt, steps + taken, gravity};
  }
};

struct BodiesFile {
  nbody::State state;
  Clock clock = {};
};

/// It is told the clock and the number of bodies before they are read, and may refuse them.
using BeforeBodies = std::function<void(Clock const&, Index)>;

/// From HDF5 or a text table.
BodiesFile read_bodies(std::string const& path, io::ColumnOptions const& options,
                       BeforeBodies const& before_allocating);
BodiesFile read_bodies(io::GivenArrays const& arrays, BeforeBodies const& before_allocating);

/// `history` has times and energies in turn.
void hand_over_bodies(Products& products, nbody::State const& state, std::vector<double> const& history);

void save_bodies(io::hdf5::Node const& file, nbody::State const& state, Clock const& clock,
                 runtime::Precision precision);

}  // namespace granary::app
