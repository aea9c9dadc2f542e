#pragma once

#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// The positions, and how the energy changed from its value at the `start`.
void add_bodies(Page& page, io::hdf5::Node const& file, double start);

}  // namespace granary::app::report
