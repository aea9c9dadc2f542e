#pragma once

#include "core/fit/host/rows.hpp"
#include "io/fit/fit_file.hpp"

namespace granary::io {

/// Into a file, or a group of one.
void write_fit(hdf5::Node const& file, FitFile const& fit, minimize::Result const& result);

/// `edges` is empty for x-y data.
void write_row_fits(hdf5::Node const& file, fit::RowProblem const& problem, std::vector<double> const& edges,
                    bool derived_sigma, fit::RowResults const& results);

}  // namespace granary::io
