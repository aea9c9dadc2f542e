// Dividing a grid among ranks.
#pragma once

#include <optional>
#include <vector>

#include "core/halo/host/box.hpp"

namespace granary::halo {

/// The cells that go to and come from one neighbour, across a face, an edge or a corner.
struct Link {
  int rank = 0;
  Box send;
  Box receive;
};

class Decomposition {
 public:
  /// `parts` gives the ranks along each axis; InputError unless their product is `ranks` and each has a cell. By
  /// default they are chosen for the least halo, and ranks for which no cell is left stay idle.
  Decomposition(Point extents, int ranks, std::optional<Point> parts = std::nullopt);

  [[nodiscard]] Point const& parts() const { return parts_; }
  [[nodiscard]] Box whole() const;
  /// Empty for an idle rank.
  [[nodiscard]] Box block(int rank) const;
  /// The deepest halo that adjacent blocks can fill.
  [[nodiscard]] Index deepest_halo() const;
  /// The block less the cells within `depth` of another block.
  [[nodiscard]] Box core(int rank, Index depth) const;
  /// The block and its halo.
  [[nodiscard]] Box padded(int rank, Index depth) const;
  [[nodiscard]] std::vector<Link> links(int rank, Index depth) const;

 private:
  Point extents_;
  Point parts_{};
};

}  // namespace granary::halo
