// The benchmark's events. Free of Kokkos headers.
#pragma once

#include "core/amplitude/detail/events.hpp"

namespace granary::amplitude::detail {

/// Of equal coefficients, in the pairs (1, 2) and (1, 3).
struct Resonances {
  double m12 = 1.0, g12 = 0.2, m13 = 1.5, g13 = 0.15;
};

/// Decays of 3 GeV at rest to three particles of 0.2 GeV, flat in phase space or through the resonances. An event
/// depends on its number alone.
void generate_decays(Device& device, runtime::Share share, bool resonant, double* p4);

}  // namespace granary::amplitude::detail
