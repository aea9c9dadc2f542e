// Fits from random starts.
#pragma once

#include <cstdint>

#include "core/amplitude/detail/likelihood.hpp"
#include "core/amplitude/host/driver.hpp"

namespace granary::amplitude::detail {

/// Each free coefficient alone would give a uniform part, up to a half, of its reaction's signal. It depends on nothing
/// but the seed, the start's number and each reaction's integrals.
std::vector<double> random_start(Likelihood const& likelihood, std::span<Integrals const> integrals,
                                 Settings const& settings, std::uint32_t start);

}  // namespace granary::amplitude::detail
