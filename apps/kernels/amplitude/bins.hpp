// Several cfgs in one command, such as one for each mass bin.
#pragma once

#include "apps/kernels/amplitude/cfg_fit.hpp"

namespace granary::app {

/// Collective. Fits each in turn; one that fails takes no other with it.
Outcome fit_bins(Job const& job, std::span<CfgInput const> inputs, amplitude::Settings settings,
                 std::optional<std::string> const& seed_file);

}  // namespace granary::app
