// For the data files that a .msr file or a cfg names.
#pragma once

#include "core/runtime/host/ranks.hpp"

namespace granary::app {

/// Collective. Throws InputError unless each rank's files, in this order, hold the same bytes as rank 0's. A file is
/// read only if the ranks see different copies of it.
void require_same_data(runtime::Ranks const& ranks, std::vector<std::string> const& paths);

}  // namespace granary::app
