#pragma once

#include "core/amplitude/detail/likelihood.hpp"
#include "core/amplitude/host/results.hpp"

namespace granary::amplitude::detail {

/// For each pair of final particles and, if there are over three, for all but the first. None for a reaction that has
/// no simulated events.
std::vector<Projection> project(Likelihood& likelihood, std::span<double const> values);

/// The system is that of all final particles but, after a beam, the recoil.
Masses masses_of(Likelihood& likelihood);

}  // namespace granary::amplitude::detail
