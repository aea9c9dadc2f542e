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

std::string Shape::name() const {
  return fmt::format("team {} tile {}x{}x{}x{} slab {}", items, sides, y, z, t, slab);
}

std::vector<Shape> shapes_for(bool gpu, int sides, int bytes) {
  if (!gpu) return {{64, 12, 1, 1, 1, 8}, {64, 12, 1, 1, 1, 2}, {64, 12, 4, 4, 1, 1}, {64, 12, 1, 1, 1, 64}};
  std::vector<Shape> all;
  (void)bytes;
  for (int items : {64, 128, 192, 256, 384, 512})
    for (int s : {1, 2, 3, 4, 6, 12}) {
      if ((sides == 1) != (s == 1) || items % (16 * s) != 0) continue;
      for (auto [y, z, t] : {std::array{1, 1, 1}, {2, 1, 1}, {2, 2, 1}, {2, 2, 2}, {4, 2, 1}, {4, 2, 2}, {4, 4, 2}})
        for (int slab : {4, 8, 32})
          if (16 * s * y * z * t == items || (y == 1 && sides == 1)) all.push_back({items, s, y, z, t, slab / z});
    }
  return all;
}

Divisor::Divisor(Index by) : value(static_cast<std::uint32_t>(by)), shift(31 + std::bit_width(value - 1)) {
  multiplier = static_cast<std::uint32_t>((std::uint64_t{1} << shift) / value + 1);
}

Traversal::Traversal(Shape const& shape, Sites const& sites, int vectors, int side_count)
    : x(vectors),
      tile_sides(dividing(side_count, shape.sides)),
      tile_y(dividing(sites.extent[1], shape.y)),
      tile_z(dividing(sites.extent[2], shape.z)),
      tile_t(dividing(sites.extent[3], shape.t)),
      sides(side_count / tile_sides.value),
      y(sites.extent[1] / tile_y.value),
      slab(dividing(sites.extent[2] / tile_z.value, shape.slab)),
      t(sites.extent[3] / tile_t.value),
      items(sites.face(0) * vectors * side_count) {}

}  // namespace granary::wilson
