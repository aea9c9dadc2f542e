#pragma once

#include <vector>

#include "core/halo/host/decomposition.hpp"

namespace granary::jacobi {

/// A grid and its division among ranks. A 2-D grid has the axes (x, 1, y), so that the kernels march along the last.
class Domain {
 public:
  /// Throws InputError unless there are 2 or 3 extents of at least 3, and a geometry that is empty or fits them.
  Domain(std::vector<Index> const& extents, std::vector<Index> const& geometry, int ranks);

  [[nodiscard]] int dimensions() const { return dimensions_; }
  [[nodiscard]] halo::Decomposition const& decomposition() const { return decomposition_; }
  /// The points that a sweep changes.
  [[nodiscard]] halo::Box interior() const;
  /// Drops the unused axis of a 2-D grid.
  [[nodiscard]] std::vector<Index> as_given(halo::Point const& point) const;
  [[nodiscard]] std::vector<Index> start_of(halo::Box const& box) const;
  [[nodiscard]] std::vector<Index> extents_of(halo::Box const& box) const;

 private:
  int dimensions_;
  halo::Decomposition decomposition_;
};

}  // namespace granary::jacobi
