// The hops between ranks. A face travels projected, as 12 reals for each site. Each link stays with the rank that owns
// it: a face that goes up is multiplied before it leaves, and one that goes down when it has arrived.
#pragma once

#include "core/wilson/detail/clover.hpp"
#include "core/wilson/detail/spin.hpp"

namespace granary::wilson {

/// The lower and the upper face across one direction, for one parity.
template <class T, int Reals>
struct Faces {
  Board<T, Reals> links;
  Spinors<T> field;
  int parity;
  RhsSet batch;
  Sites sites;
  int mu;
  T forward;  ///< the sign of gamma in a hop from above

  struct Item {
    int rhs;
    bool upper;
    Place place;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int per_face() const { return sites.count / sites.extent[mu] / 2; }
  /// Of each face.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index items() const { return Index{batch.count} * per_face(); }

  /// Extents are even, so an item of one face and parity lies next to the same item of the other face and parity.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Item locate(Index item) const {
    bool const upper = item >= items();
    auto const within = static_cast<int>(item - (upper ? items() : 0));
    int const stride = sites.stride[mu];
    auto const site_at = [&](int on_face) {
      return (on_face / stride * sites.extent[mu] + (upper ? sites.extent[mu] - 1 : 0)) * stride + on_face % stride;
    };
    int const pair = 2 * (within % per_face());
    int sum = parity;
    for (int nu = 0; nu < directions; ++nu) sum += coordinate(sites, site_at(pair), nu);
    int const site = site_at(pair + sum % 2);
    return {batch[within / per_face()], upper, {site / sites.extent[0], site % sites.extent[0] / 2}};
  }

  /// Where real `k` of an item is, in the first or the second message.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index slot(bool second, Index item, int k) const {
    return ((second ? half_reals : 0) + k) * items() + (item < items() ? item : item - items());
  }
};

template <class T, int Reals>
struct PackFaces {
  Faces<T, Reals> faces;
  T* buffer;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    auto const at = faces.locate(item);
    auto const psi = faces.field.one(at.rhs, at.place);
    T const sign = at.upper ? -faces.forward : faces.forward;
    T half[half_reals] = {};
    T moved[half_reals] = {};
    if (faces.mu == 0) project<0>(half, sign, psi);
    if (faces.mu == 1) project<1>(half, sign, psi);
    if (faces.mu == 2) project<2>(half, sign, psi);
    if (faces.mu == 3) project<3>(half, sign, psi);
    if (at.upper) transport<Reals, true>(moved, faces.links.one(directions * faces.parity + faces.mu, at.place), half);
    GRANARY_UNROLL
    for (int k = 0; k < half_reals; ++k) buffer[faces.slot(at.upper, item, k)] = at.upper ? moved[k] : half[k];
  }
};

template <class T, int Reals>
struct AddFaces {
  Faces<T, Reals> faces;
  T const* buffer;
  T from_below, from_above;  ///< the weights
  CloverBlocks<T> blocks;    ///< if there are any, they multiply what is added

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    auto const at = faces.locate(item);
    T half[half_reals];
    T moved[half_reals];
    GRANARY_UNROLL
    for (int k = 0; k < half_reals; ++k) half[k] = moved[k] = buffer[faces.slot(!at.upper, item, k)];
    if (at.upper) transport<Reals, false>(moved, faces.links.one(directions * faces.parity + faces.mu, at.place), half);
    typename Spinors<T>::One sum{};
    T const sign = at.upper ? faces.forward : -faces.forward;
    T const weight = at.upper ? from_above : from_below;
    if (faces.mu == 0) expand<0>(sum.value, sign, weight, moved);
    if (faces.mu == 1) expand<1>(sum.value, sign, weight, moved);
    if (faces.mu == 2) expand<2>(sum.value, sign, weight, moved);
    if (faces.mu == 3) expand<3>(sum.value, sign, weight, moved);
    if (blocks.data != nullptr)
      multiply_by_blocks(sum.value, [&](int lower) { return blocks.one(2 * faces.parity + lower, at.place); });
    auto const before = faces.field.one(at.rhs, at.place);
    GRANARY_UNROLL
    for (int k = 0; k < spinor_reals; ++k) sum.value[k] += before[k];
    faces.field.put(at.rhs, at.place, sum.value);
  }
};

}  // namespace granary::wilson
