#include "core/wilson/detail/traversal.hpp"

#include <fmt/format.h>

#include <bit>

namespace granary::wilson {
namespace {

Divisor dividing(Index whole, Index most) {
  while (whole % most != 0) --most;
  return Divisor(most);
}

}  // namespace

std::string LaunchShape::name() const {
  return fmt::format("team {} tile {}x{}x{}x{} slab {}", items, rhs_count, y, z, t, slab);
}

std::vector<LaunchShape> shapes_for(bool gpu, int rhs_count) {
  if (!gpu)
    return {{64, rhs_count, 1, 1, 1, 8},
            {64, rhs_count, 1, 1, 1, 2},
            {64, rhs_count, 4, 4, 1, 1},
            {64, rhs_count, 1, 1, 1, 64}};
  if (rhs_count == 1)
    return {{256, 1, 1, 1, 1, 8},  {192, 1, 1, 1, 1, 32}, {192, 1, 1, 1, 1, 8},
            {256, 1, 4, 2, 2, 16}, {128, 1, 2, 2, 2, 4},  {512, 1, 4, 4, 2, 2}};
  return {{128, 4, 2, 1, 1, 4}, {128, 4, 2, 1, 1, 32}, {128, 2, 2, 2, 1, 2},
          {192, 3, 2, 2, 1, 2}, {192, 3, 2, 2, 1, 1},  {384, 3, 2, 2, 2, 2}};
}

Divisor::Divisor(Index by) : value(static_cast<std::uint32_t>(by)), shift(31 + std::bit_width(value - 1)) {
  multiplier = static_cast<std::uint32_t>((std::uint64_t{1} << shift) / value + 1);
}

Traversal::Traversal(LaunchShape const& shape, Sites const& sites, int vectors, int rhs_count)
    : x(vectors),
      rhs_in_tile(dividing(rhs_count, shape.rhs_count)),
      tile_y(dividing(sites.extent[1], shape.y)),
      tile_z(dividing(sites.extent[2], shape.z)),
      tile_t(dividing(sites.extent[3], shape.t)),
      rhs_tiles(rhs_count / rhs_in_tile.value),
      y(sites.extent[1] / tile_y.value),
      slab(dividing(sites.extent[2] / tile_z.value, shape.slab)),
      t(sites.extent[3] / tile_t.value),
      items(sites.face(0) * vectors * rhs_count) {}

}  // namespace granary::wilson
