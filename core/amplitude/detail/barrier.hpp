// The momentum of a decay to two bodies, and its centrifugal barrier.
#pragma once

#include "core/amplitude/detail/algebra.hpp"

namespace granary::amplitude::detail {

/// The square of the momentum of two particles whose masses have this sum and difference, in their rest frame.
template <class S, class M>
KOKKOS_FORCEINLINE_FUNCTION S breakup_squared(S const& s, M sum, M difference) {
  return (s - sum * sum) * (s - difference * difference) / (4.0 * s);
}

/// The square of the Blatt-Weisskopf factor, for a radius of 1 fm.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T barrier_squared(int l, T const& momentum_squared) {
  T const z = momentum_squared * (1 / (0.1973 * 0.1973));
  switch (l) {
    case 0: return T{} + 1.0;
    case 1: return 2.0 * z / (z + 1.0);
    case 2: return 13.0 * z * z / (9.0 + z * (3.0 + z));
    case 3: return 277.0 * z * z * z / (225.0 + z * (45.0 + z * (6.0 + z)));
    default: return 12746.0 * z * z * z * z / (11025.0 + z * (1575.0 + z * (135.0 + z * (10.0 + z))));
  }
}

}  // namespace granary::amplitude::detail
