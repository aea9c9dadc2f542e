#pragma once

#include "core/amplitude/detail/likelihood.hpp"
#include "core/amplitude/host/results.hpp"

namespace granary::amplitude::detail {

/// For each pair of final particles and, if there are over three, for all but the first. None for a reaction that has
/// no simulated events.
std::vector<Projection> project(Likelihood& likelihood, std::span<double const> values);

}  // namespace granary::amplitude::detail
