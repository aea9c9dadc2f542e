#pragma once

#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// The bandwidth and the latency between each two ranks, from a check's group /links.
void add_link_matrices(Page& page, io::hdf5::Node const& links);

}  // namespace granary::app::report
