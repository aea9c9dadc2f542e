#pragma once

#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// For each group of an output's /projections: the data, the fit and any background.
void add_projections(Page& page, io::hdf5::Node const& projections);

}  // namespace granary::app::report
