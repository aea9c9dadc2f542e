// The links around each site, as far as the corners of its plaquettes.
#pragma once

#include "core/wilson/detail/colour.hpp"

namespace granary::wilson {

/// A rank's links, with one more layer of sites on both sides of each direction that is split.
struct Surroundings {
  Sites own;
  int margin[directions] = {};
  int extent[directions] = {};  ///< with the margins
  Index stride[directions] = {};
  Complex const* links = nullptr;

  /// Where one of the rank's own sites is.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION Index place(int site) const {
    Index at = 0;
    for (int mu = 0; mu < directions; ++mu) at += (coordinate(own, site, mu) + margin[mu]) * stride[mu];
    return at;
  }
  /// What a step of 1 or -1 adds to the place of an own site. Steps along different directions add up.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION Index step(int site, int mu, int sign) const {
    int const to = coordinate(own, site, mu) + margin[mu] + sign;
    return sign * stride[mu] * (to < 0 || to == extent[mu] ? 1 - extent[mu] : 1);
  }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION ColourMatrix link(Index place, int mu) const {
    return ColourMatrix::from(links + place * link_width + 9 * mu);
  }
  /// The three links from `start` to `end`, its neighbour up along mu, by way of a step `aside` along nu. That step
  /// has the sign `sign`.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION ColourMatrix staple(Index start, Index end, int mu, int nu, int sign,
                                                           Index aside) const {
    ColourMatrix const out = sign > 0 ? link(start, nu) : adjoint(link(start + aside, nu));
    ColourMatrix const back = sign > 0 ? adjoint(link(end, nu)) : link(end + aside, nu);
    return out * link(start + aside, mu) * back;
  }
};

/// Owns the copy that Surroundings need on several ranks.
class SurroundedLinks {
 public:
  /// Collective. The links must outlive it.
  SurroundedLinks(Domain const& domain, Complex const* links);

  [[nodiscard]] Surroundings const& view() const { return view_; }

 private:
  Vector<Complex> copy_;
  Surroundings view_;
};

/// Of that copy, and of its largest messages.
inline double surrounded_bytes(Sites const& sites) {
  if (sites.surface() == 0) return 0;
  double places = 1;
  for (int mu = 0; mu < directions; ++mu) places *= sites.extent[mu] + (sites.split(mu) ? 2 : 0);
  return 2 * places * link_width * sizeof(Complex);
}

}  // namespace granary::wilson
