#pragma once

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// The energy's history as changes from the start, on the scale of the answer's `energy_error`.
std::vector<Point> energy_errors(io::hdf5::Node const& file, Json const& answer);

/// The orbits if the file has snapshots, where the bodies ended, and how their energy changed.
void add_bodies(Page& page, io::hdf5::Node const& file, Json const& answer);

}  // namespace granary::app::report
