#include "core/jacobi/host/domain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <granary/error.hpp>

namespace granary::jacobi {
namespace {

halo::Point to_point(std::vector<Index> const& given) {
  return {given[0], given.size() == 3 ? given[1] : 1, given.back()};
}

halo::Decomposition decompose(std::vector<Index> const& extents, std::vector<Index> const& geometry, int ranks) {
  if (extents.size() < 2 || extents.size() > 3 || *std::min_element(extents.begin(), extents.end()) < 3)
    throw InputError(
        fmt::format("a grid needs 2 or 3 extents, each at least 3 so that there are points inside the fixed "
                    "outer layer, but this one is {}",
                    fmt::join(extents, " x ")));
  if (geometry.empty()) return {to_point(extents), ranks};
  if (geometry.size() != extents.size())
    throw InputError(
        fmt::format("the geometry has {} numbers, but the grid has {} dimensions", geometry.size(), extents.size()));
  return {to_point(extents), ranks, to_point(geometry)};
}

}  // namespace

Domain::Domain(std::vector<Index> const& extents, std::vector<Index> const& geometry, int ranks)
    : dimensions_(static_cast<int>(extents.size())), decomposition_(decompose(extents, geometry, ranks)) {}

halo::Box Domain::interior() const {
  halo::Box box = halo::grown(decomposition_.whole(), -1);
  if (dimensions_ == 2) {
    box.lo[1] = 0;
    box.hi[1] = 1;
  }
  return box;
}

std::vector<Index> Domain::as_given(halo::Point const& point) const {
  if (dimensions_ == 2) return {point[0], point[2]};
  return {point.begin(), point.end()};
}

std::vector<Index> Domain::start_of(halo::Box const& box) const {
  return as_given({box.lo[0], box.lo[1], box.lo[2]});
}

std::vector<Index> Domain::extents_of(halo::Box const& box) const {
  return as_given({box.extent(0), box.extent(1), box.extent(2)});
}

}  // namespace granary::jacobi
