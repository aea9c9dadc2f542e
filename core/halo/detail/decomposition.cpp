#include "core/halo/detail/decomposition.hpp"

#include <fmt/format.h>

#include <granary/error.hpp>
#include <limits>

namespace granary::halo {
namespace {

double product(Point const& point) {
  double result = 1;
  for (Index const value : point) result *= static_cast<double>(value);
  return result;
}

/// Tries every way to deal out the factors of `ranks` over the axes from `axis` on.
void search(Point const& extents, Index ranks, int axis, Point parts, std::optional<Point>& best, double& least) {
  if (axis == axes) {
    if (ranks != 1) return;
    double cut = 0;
    // A cut across the fastest axis is packed from strided memory and shortens the rows, so it counts fourfold.
    for (int a = 0; a < axes; ++a)
      cut += (a == 0 ? 4.0 : 1.0) * static_cast<double>(parts[a] - 1) / static_cast<double>(extents[a]);
    if (cut < least) {
      least = cut;
      best = parts;
    }
    return;
  }
  for (parts[axis] = 1; parts[axis] <= std::min(ranks, extents[axis]); ++parts[axis])
    if (ranks % parts[axis] == 0) search(extents, ranks / parts[axis], axis + 1, parts, best, least);
}

}  // namespace

Decomposition::Decomposition(Point extents, int ranks, std::optional<Point> parts) : extents_(extents) {
  if (parts) {
    if (product(*parts) != ranks)
      throw InputError(fmt::format("the geometry asks for {:.0f} ranks, but {} are running", product(*parts), ranks));
    for (int axis = 0; axis < axes; ++axis)
      if ((*parts)[axis] < 1 || (*parts)[axis] > extents[axis])
        throw InputError(fmt::format("the geometry puts {} ranks along an axis of {} points; 1 to {} are possible",
                                     (*parts)[axis], extents[axis], extents[axis]));
  }
  double least = std::numeric_limits<double>::infinity();
  for (Index used = ranks; !parts; --used) search(extents, used, 0, {}, parts, least);
  parts_ = *parts;
}

Box Decomposition::whole() const {
  Box box;
  std::copy(extents_.begin(), extents_.end(), box.hi);
  return box;
}

Point Decomposition::coordinates(int rank) const {
  Point place{};
  Index rest = rank;
  for (int axis = 0; axis < axes; rest /= parts_[axis++]) place[axis] = rest % parts_[axis];
  return place;
}

Box Decomposition::block(int rank) const {
  Box box;
  if (rank >= product(parts_)) return box;
  Point const place = coordinates(rank);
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
  Point const place = coordinates(rank);
  for (int axis = 0; axis < axes; ++axis) {
    around.lo[axis] = std::max<Index>(place[axis] - 1, 0);
    around.hi[axis] = std::min(place[axis] + 2, parts_[axis]);
  }
  for (Index n = 0; n < around.cells(); ++n) {
    Index other = 0;
    Index stride = 1;
    Index rest = n;
    for (int axis = 0; axis < axes; ++axis) {
      other += stride * (around.lo[axis] + rest % around.extent(axis));
      rest /= around.extent(axis);
      stride *= parts_[axis];
    }
    if (other == rank) continue;
    Box const theirs = block(static_cast<int>(other));
    found.push_back(
        {static_cast<int>(other), intersection(own, grown(theirs, depth)), intersection(theirs, grown(own, depth))});
  }
  return found;
}

}  // namespace granary::halo
