#pragma once

#include <cstdint>
#include <granary/index.hpp>
#include <vector>

#include "core/runtime/host/ranks.hpp"

namespace granary::amplitude {

/// Draws as many events as there are, with replacement, and says how often each of a share of them was drawn. For a
/// seed above 0, these are the events that GlueX's ROOTDataReaderBootstrap draws.
std::vector<double> bootstrap_counts(Index events, std::uint32_t seed, runtime::Share share);

}  // namespace granary::amplitude
