#pragma once

#include "core/fit/host/driver.hpp"
#include "core/fit/host/rows.hpp"
#include "io/fit/fit_file.hpp"

namespace granary::io {

/// Into a file, or a group of one. All of the data are written; the model is NaN at the points that were left out.
void write_fit(hdf5::Node const& file, FitFile const& fit, fit::Run const& run);

/// The points that were fitted are in `problem`, and all else about them is in `fit`.
void write_row_fits(hdf5::Node const& file, FitFile const& fit, fit::RowProblem const& problem,
                    fit::RowResults const& results);

}  // namespace granary::io
