#include "core/halo/host/decomposition.hpp"

#include <fmt/format.h>

#include <granary/error.hpp>
#include <limits>

#include "core/halo/host/rank_grid.hpp"

namespace granary::halo {
namespace {

double product(std::span<Index const> values) {
  double result = 1;
  for (Index const value : values) result *= static_cast<double>(value);
  return result;
}

}  // namespace

void require_ranks(std::span<Index const> parts, int ranks) {
  if (product(parts) != ranks)
    throw InputError(fmt::format("the geometry asks for {:.0f} ranks, but {} {} running", product(parts), ranks,
                                 ranks == 1 ? "is" : "are"));
}

Decomposition::Decomposition(Point extents, int ranks, std::optional<Point> parts) : extents_(extents) {
  if (parts) {
    require_ranks(*parts, ranks);
    for (int axis = 0; axis < axes; ++axis)
      if ((*parts)[axis] < 1 || (*parts)[axis] > extents[axis])
        throw InputError(fmt::format("the geometry puts {} ranks along an axis of {} points; 1 to {} are possible",
                                     (*parts)[axis], extents[axis], extents[axis]));
  }
  for (Index used = ranks; !parts; --used) parts = least_halo(extents, used, [](Index, Index) { return true; });
  parts_ = *parts;
}

Box Decomposition::whole() const {
  Box box;
  std::copy(extents_.begin(), extents_.end(), box.hi);
  return box;
}

Box Decomposition::block(int rank) const {
  Box box;
  if (rank >= product(parts_)) return box;
  Point const place = place_of(rank, parts_);
  for (int axis = 0; axis < axes; ++axis) {
    auto const start = [&](Index part) {
      return part * (extents_[axis] / parts_[axis]) + std::min(part, extents_[axis] % parts_[axis]);
    };
    box.lo[axis] = start(place[axis]);
    box.hi[axis] = start(place[axis] + 1);
  }
  return box;
}

Index Decomposition::deepest_halo() const {
  Index depth = std::numeric_limits<Index>::max();
  for (int axis = 0; axis < axes; ++axis)
    if (parts_[axis] > 1) depth = std::min(depth, extents_[axis] / parts_[axis]);
  return depth;
}

Box Decomposition::core(int rank, Index depth) const {
  Box box = block(rank);
  for (int axis = 0; axis < axes; ++axis) {
    if (box.lo[axis] > 0) box.lo[axis] += depth;
    if (box.hi[axis] < extents_[axis]) box.hi[axis] -= depth;
  }
  return box;
}

Box Decomposition::padded(int rank, Index depth) const {
  Box const own = block(rank);
  return own.empty() ? own : intersection(grown(own, depth), whole());
}

std::vector<Link> Decomposition::links(int rank, Index depth) const {
  std::vector<Link> found;
  Box const own = block(rank);
  if (own.empty()) return found;
  Box around;
  Point const place = place_of(rank, parts_);
  for (int axis = 0; axis < axes; ++axis) {
    around.lo[axis] = std::max<Index>(place[axis] - 1, 0);
    around.hi[axis] = std::min(place[axis] + 2, parts_[axis]);
  }
  for (Index n = 0; n < around.cells(); ++n) {
    Point theirs = place_of(n, Point{around.extent(0), around.extent(1), around.extent(2)});
    for (int axis = 0; axis < axes; ++axis) theirs[axis] += around.lo[axis];
    int const other = rank_at(theirs, parts_);
    if (other == rank) continue;
    Box const cells = block(other);
    found.push_back({other, intersection(own, grown(cells, depth)), intersection(cells, grown(own, depth))});
  }
  return found;
}

}  // namespace granary::halo
