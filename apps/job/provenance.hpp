#pragma once

#include <granary/io.hpp>

#include "core/runtime/host/placement.hpp"

namespace granary::app {

std::string version();
/// The version, commit, back end and architecture.
std::string version_line();

io::Provenance describe_run(std::string const& command_line, std::vector<runtime::Placement> const& placements,
                            bool direct_mpi, bool mpi_forced, bool tuned);

/// What a rank's tuning is valid for.
std::string tuning_identity(runtime::Placement const& placement);

}  // namespace granary::app
