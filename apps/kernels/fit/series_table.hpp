#pragma once

#include "apps/kernels/fit/answer.hpp"

namespace granary::app {

/// A row for each run of a series, in the form that `granary fit -i` reads. A run without a result has no parameters.
/// The rows of other runs are kept from the `earlier` table, as their .msr files are.
std::string series_table(Json const& files, std::string const& earlier);

}  // namespace granary::app
