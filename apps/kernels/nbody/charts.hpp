#pragma once

#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// The energy's history, as changes from that at the `start`: in parts of it, unless it is 0.
std::vector<Point> energy_changes(io::hdf5::Node const& file, double start);

/// The orbits if the file has snapshots, where the bodies ended, and how their energy changed.
void add_bodies(Page& page, io::hdf5::Node const& file, double start);

}  // namespace granary::app::report
