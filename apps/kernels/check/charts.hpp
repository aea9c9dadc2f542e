#pragma once

#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// The bandwidth and the latency between each two ranks, for a check's output that has /links.
void add_link_matrices(Page& page, io::hdf5::Node const& file);

}  // namespace granary::app::report
