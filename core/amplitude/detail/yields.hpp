#pragma once

#include "core/amplitude/detail/likelihood.hpp"
#include "core/amplitude/host/results.hpp"

namespace granary::amplitude::detail {

/// "total" first.
std::vector<Yield> yields_of(Likelihood& likelihood, minimize::Result const& result);

std::vector<WaveYield> wave_yields_of(Likelihood& likelihood, minimize::Result const& result);

}  // namespace granary::amplitude::detail
