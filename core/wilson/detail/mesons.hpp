// The two-point functions of mesons.
#pragma once

#include "core/wilson/detail/quarks.hpp"

namespace granary::wilson {

/// tr[(g5 S2 g5)^+ G S1 G] for each of the 16 products G of gamma matrices, summed over each slice with the phase
/// exp(i p . (x - source)). Collective.
Mesons contract_mesons(runtime::Context const& context, Domain const& domain, QuarkField const& first,
                       QuarkField const& second, Source const& source, std::vector<MomentumClass> const& momenta);

}  // namespace granary::wilson
