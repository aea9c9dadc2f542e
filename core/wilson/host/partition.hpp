// Dividing a periodic four-dimensional lattice among ranks.
#pragma once

#include <granary/wilson_settings.hpp>

#include "core/runtime/host/host_and_device.hpp"

namespace granary::wilson {

inline constexpr int directions = 4;
inline constexpr int spins = 4, colours = 3;
/// Complex numbers for each site.
inline constexpr int link_width = 36, spinor_width = 12, quark_width = 144;
/// The most right-hand sides that are solved together.
inline constexpr int most_rhs = 12;

/// The pairs of directions: xy, xz, yz, xt, yt and zt.
inline constexpr int planes = 6;
GRANARY_HOST_AND_DEVICE int second_of_plane(int plane) {
  return plane < 1 ? 1 : plane < 3 ? 2 : 3;
}
GRANARY_HOST_AND_DEVICE int first_of_plane(int plane) {
  return plane < 1 ? 0 : plane < 3 ? plane - 1 : plane - 3;
}

inline Index volume_of(Coordinates const& extents) {
  return extents[0] * extents[1] * extents[2] * extents[3];
}

/// One rank's sites, x fastest. Plain arrays, so that kernels can read them.
struct Sites {
  int count = 1;
  int extent[directions] = {};
  int stride[directions] = {};
  Index start[directions] = {};
  Index whole[directions] = {};

  [[nodiscard]] bool split(int mu) const { return extent[mu] < whole[mu]; }
  /// The sites of one face across a direction.
  [[nodiscard]] int face(int mu) const { return count / extent[mu]; }
  /// Of all the faces that touch other ranks.
  [[nodiscard]] Index surface() const;
};

/// The factors in M = diagonal - (the sum over the planes of clover g_mu g_nu F) / 2 - D / 2.
struct Hops {
  double diagonal = 0;
  double weight[directions] = {};
  int boundary[directions] = {};
  double clover[planes] = {};

  [[nodiscard]] bool has_clover() const;
};

/// Throws InputError if the action makes no sense, or has no even-odd form.
Hops hops_of(Action const& action);

class Partition {
 public:
  /// Throws InputError unless every rank gets the same, even extents.
  Partition(Lattice const& lattice, int ranks);

  [[nodiscard]] Coordinates const& extents() const { return extents_; }
  [[nodiscard]] Coordinates const& geometry() const { return parts_; }
  [[nodiscard]] double volume() const;
  [[nodiscard]] Sites sites(int rank) const;
  /// `step` is 1 or -1.
  [[nodiscard]] int neighbour(int rank, int mu, int step) const;

 private:
  Coordinates extents_;
  Coordinates parts_{};
};

/// The lattice with its extents raised until the ranks can share it.
Lattice grown_to_fit(Lattice lattice, int ranks);

}  // namespace granary::wilson
