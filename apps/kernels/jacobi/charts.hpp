#pragma once

#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// A 2-D field, or the middle plane of a 3-D one.
Chart field_chart(io::hdf5::Node const& u);

/// How the residual fell, if the file has its history. `steps` and `residual` name the axes.
void add_convergence(Page& page, io::hdf5::Node const& file, char const* steps, char const* residual, double tolerance);

}  // namespace granary::app::report
