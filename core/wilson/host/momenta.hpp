// The momenta that correlators are projected on, in Chroma's order.
#pragma once

#include <array>
#include <vector>

namespace granary::wilson {

/// In units of 2 pi / L, along the three directions other than the correlator's own.
using Momentum = std::array<int, 3>;

/// Momenta whose correlators are averaged.
struct MomentumClass {
  Momentum name;
  std::vector<Momentum> members;
};

/// All up to a square, with the first component fastest. With `average`, those that differ only in the signs and order
/// of their components are one class, named by the member whose components descend to no less than 0.
std::vector<MomentumClass> momenta_up_to(int largest_square, bool average);

}  // namespace granary::wilson
