// Ranks arranged along any number of axes, the first of which counts fastest.
#pragma once

#include <algorithm>
#include <array>
#include <granary/index.hpp>
#include <limits>
#include <optional>
#include <span>

namespace granary::halo {

/// Throws InputError unless there are as many ranks as parts.
void require_ranks(std::span<Index const> parts, int ranks);

template <std::size_t Axes>
std::array<Index, Axes> place_of(Index rank, std::array<Index, Axes> const& parts) {
  std::array<Index, Axes> place{};
  for (std::size_t axis = 0; axis < Axes; rank /= parts[axis++]) place[axis] = rank % parts[axis];
  return place;
}

/// A place one step beyond an end wraps around.
template <std::size_t Axes>
int rank_at(std::array<Index, Axes> const& place, std::array<Index, Axes> const& parts) {
  Index rank = 0;
  for (std::size_t axis = Axes; axis-- > 0;) rank = rank * parts[axis] + (place[axis] + parts[axis]) % parts[axis];
  return static_cast<int>(rank);
}

/// The ranks along each axis that give the least halo, among those for which `fits(extent, parts)` on every axis.
template <std::size_t Axes, class Fits>
std::optional<std::array<Index, Axes>> least_halo(std::array<Index, Axes> const& extents, Index ranks,
                                                  Fits const& fits) {
  std::optional<std::array<Index, Axes>> best;
  double least = std::numeric_limits<double>::infinity();
  std::array<Index, Axes> parts{};
  auto const deal = [&](auto const& again, std::size_t axis, Index left, double cut) -> void {
    if (axis == Axes) {
      if (left != 1 || !(cut < least)) return;
      least = cut;
      best = parts;
      return;
    }
    // A cut across the fastest axis is packed from strided memory and shortens the rows, so it counts fourfold.
    double const cost = (axis == 0 ? 4.0 : 1.0) / static_cast<double>(extents[axis]);
    for (parts[axis] = 1; parts[axis] <= std::min(left, extents[axis]); ++parts[axis])
      if (left % parts[axis] == 0 && fits(extents[axis], parts[axis]))
        again(again, axis + 1, left / parts[axis], cut + cost * static_cast<double>(parts[axis] - 1));
  };
  deal(deal, 0, ranks, 0);
  return best;
}

}  // namespace granary::halo
