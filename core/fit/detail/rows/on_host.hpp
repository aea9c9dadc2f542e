#pragma once

#include "core/fit/detail/rows/statistic.hpp"
#include "core/fit/host/rows.hpp"

namespace granary::fit::detail {

/// Fits a row with the whole minimiser, on the calling thread. The program and the x of `statistic` are in the host's
/// memory. Throws InputError if the row is undefined at its start.
minimize::Result fit_on_host(Problem const& row, RowStatistic statistic);

}  // namespace granary::fit::detail
