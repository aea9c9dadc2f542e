// What a formula can ask of an event. Free of Kokkos headers.
#pragma once

#include <compare>

namespace granary::amplitude::detail {

/// Bit k stands for the particle in slot k.
using Particles = unsigned;

/// A four-vector, or a direction with the sine of its polar angle in the place of the energy.
struct Quantity {
  enum class Kind {
    momentum,           ///< of system a, in the laboratory
    helicity,           ///< the direction of a in the frame of b, where z points away from c
    gottfried_jackson,  ///< the same, where z points along the beam and c is the recoil
    cascade,            ///< as helicity, but y is d x c in that frame
  };
  Kind kind;
  Particles a, b = 0, c = 0, d = 0;

  auto operator<=>(Quantity const&) const = default;
};

}  // namespace granary::amplitude::detail
