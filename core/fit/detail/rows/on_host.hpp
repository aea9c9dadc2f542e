#pragma once

#include "core/fit/detail/rows/statistic.hpp"
#include "core/fit/host/rows.hpp"

namespace granary::fit::detail {

/// Fits a row with the whole minimiser, on the calling thread. `statistic` points to the host's memory, and to all rows
/// of the problem. Throws InputError if the row is undefined at its start.
minimize::Result fit_on_host(RowProblem const& problem, RowStatistic const& statistic, Index row);

}  // namespace granary::fit::detail
