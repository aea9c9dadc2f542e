#pragma once

#include "core/runtime/host/ranks.hpp"

namespace granary::app {

/// Collective. Writes what each rank's Profiler has recorded, as CSV.
void write_profile(runtime::Ranks const& ranks, std::string const& path);

}  // namespace granary::app
