#pragma once

#include <algorithm>
#include <array>
#include <granary/index.hpp>
#include <vector>

namespace granary::halo {

inline constexpr int axes = 3;

/// The fastest axis comes first.
using Point = std::array<Index, axes>;

/// The cells from `lo` up to, but without, `hi`. Plain arrays, so that kernels can read them.
struct Box {
  Index lo[axes] = {};
  Index hi[axes] = {};

  [[nodiscard]] Index extent(int axis) const { return std::max<Index>(hi[axis] - lo[axis], 0); }
  [[nodiscard]] Index cells() const {
    Index product = 1;
    for (int axis = 0; axis < axes; ++axis) product *= extent(axis);
    return product;
  }
  /// Also of a box whose cells are too many to count.
  [[nodiscard]] bool empty() const { return extent(0) == 0 || extent(1) == 0 || extent(2) == 0; }
};

inline Box intersection(Box a, Box const& b) {
  for (int axis = 0; axis < axes; ++axis) {
    a.lo[axis] = std::max(a.lo[axis], b.lo[axis]);
    a.hi[axis] = std::min(a.hi[axis], b.hi[axis]);
  }
  return a;
}

inline Box grown(Box box, Index by) {
  for (int axis = 0; axis < axes; ++axis) {
    box.lo[axis] -= by;
    box.hi[axis] += by;
  }
  return box;
}

/// Disjoint boxes that cover `outer` less `inner`, which lies within it. Those that span the fast axes are the largest.
inline std::vector<Box> shell(Box outer, Box const& inner) {
  if (inner.empty()) return outer.empty() ? std::vector<Box>{} : std::vector<Box>{outer};
  std::vector<Box> parts;
  for (int axis = axes - 1; axis >= 0; --axis) {
    Box below = outer;
    Box above = outer;
    below.hi[axis] = outer.lo[axis] = inner.lo[axis];
    above.lo[axis] = outer.hi[axis] = inner.hi[axis];
    for (Box const& part : {below, above})
      if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

}  // namespace granary::halo
