// The order in which the hopping term visits sites and right-hand sides. It decides which loads hit a cache.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/wilson/host/partition.hpp"

namespace granary::wilson {

/// Each length is lowered to a divisor of what it divides.
struct LaunchShape {
  int items = 1;  ///< for a team
  /// A tile of whole rows along x. Its right-hand sides share the links, and its rows their neighbours, in the nearest
  /// cache.
  int rhs_count = 1, y = 1, z = 1, t = 1;
  /// Tiles along z that go through all of t before the next begin, so that three such slices fit the last cache.
  int slab = 1;

  [[nodiscard]] std::string name() const;
};

/// The default comes first.
std::vector<LaunchShape> shapes_for(bool gpu, int rhs_count);

/// Divides numbers below 2^31 with a multiplication and a shift.
struct Divisor {
  std::uint32_t value = 1, multiplier = 0, shift = 0;

  Divisor() = default;
  explicit Divisor(Index by);
};

/// The digits of an item's number, fastest first. What is left counts the slabs.
struct Traversal {
  Divisor x, rhs_in_tile, tile_y, tile_z, tile_t, rhs_tiles, y, slab, t;
  int items = 0;

  /// `vectors` make up a row along x.
  Traversal(LaunchShape const& shape, Sites const& sites, int vectors, int rhs_count);
};

}  // namespace granary::wilson
