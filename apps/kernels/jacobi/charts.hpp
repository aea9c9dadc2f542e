#pragma once

#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// The field, and how its residual fell.
void add_field(Page& page, io::hdf5::Node const& file);

}  // namespace granary::app::report
