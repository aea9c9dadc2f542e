// The kernel of the hopping term. Hops from other ranks have weight 0 here, and are added by faces.hpp.
#pragma once

#include "core/wilson/detail/dslash.hpp"
#include "core/wilson/detail/spin.hpp"

namespace granary::wilson {

template <class T, int Reals>
struct Interior {
  using V = runtime::Simd<T>;
  /// Leaves a GPU's thread the registers for a whole site.
  static constexpr int most_threads = !runtime::on_gpu ? 1 : sizeof(T) == 4 ? 512 : 384;

  Board<T, Reals> links;
  Spinors<T> out, in, x;
  CloverBlocks<T> blocks;
  bool blocks_last;
  int parity;
  RhsSet batch;
  Traversal order;
  int team_items;
  T keep;
  T forward;                    ///< the sign of gamma in a hop from above
  int extent[directions] = {};  ///< of the rows as they are stored
  T within[directions] = {};    ///< the weight of a hop
  T across[directions] = {};    ///< and of one over the edge of the rank's block

  template <int Mu, int Step, class Link, class Spinor>
  KOKKOS_FORCEINLINE_FUNCTION void hop(V (&sum)[spinor_reals], V weight, Link const& link, Spinor const& psi) const {
    V const sign = runtime::splat<T>(Step * forward);
    V half[half_reals];
    V moved[half_reals];
    project<Mu>(half, sign, psi);
    transport<Reals, (Step < 0)>(moved, link, half);
    expand<Mu>(sum, sign, weight, moved);
  }

  /// `shifted` is 1 in rows whose sites have odd x.
  KOKKOS_FORCEINLINE_FUNCTION void hop_along_x(V (&sum)[spinor_reals], int rhs, Place here, int shifted) const {
    int const length = extent[0] / 2;
    V const half = in.places_in_row() + static_cast<T>(here.half);
    V const inner = half < static_cast<T>(length) ? runtime::splat(within[0]) : V{};
    V const outer = half < static_cast<T>(length) ? runtime::splat(across[0]) : V{};

    // The last lane of a step up, and the first of a step down, leave the block and perhaps the row.
    int const top = runtime::smaller(here.half + runtime::lanes<T>, length) - 1;
    int const above = top + shifted == length ? 0 : top + shifted;
    hop<0, 1>(sum, half == static_cast<T>(length - shifted) ? outer : inner, links.lanes(directions * parity, here),
              in.lanes(rhs, here, shifted, half == static_cast<T>(top), top, above));
    int const step = shifted - 1;
    int const below = here.half + step < 0 ? length - 1 : here.half + step;
    auto const bottom = half == static_cast<T>(here.half);
    hop<0, -1>(sum, half == static_cast<T>(-shifted) ? outer : inner,
               links.lanes(directions * (1 - parity), here, step, bottom, here.half, below),
               in.lanes(rhs, here, step, bottom, here.half, below));
    links.prefetch(directions * parity, here);
    links.prefetch(directions * (1 - parity), here);
  }

  /// The site is at `at` along a direction in which rows are `stride` apart.
  template <int Mu>
  KOKKOS_FORCEINLINE_FUNCTION void hop_along(V (&sum)[spinor_reals], int rhs, Place here, int at, int stride) const {
    int const back = (extent[Mu] - 1) * stride;
    bool const last = at == extent[Mu] - 1;
    Place const above{here.row + (last ? -back : stride), here.half};
    Place const below{here.row + (at == 0 ? back : -stride), here.half};
    V up = runtime::splat(last ? across[Mu] : within[Mu]);
    V down = runtime::splat(at == 0 ? across[Mu] : within[Mu]);
    if constexpr (Mu == 3 && runtime::lanes < T >> 1) {
      // Where rows are folded, each half of t leads into the other, and only one of those hops is over the edge.
      auto const later = runtime::lane_numbers<T>() != in.places_in_row();
      bool const folded = in.rows.folded;
      if (folded) up = later ? up : runtime::splat(within[Mu]);
      if (folded) down = later ? runtime::splat(within[Mu]) : down;
      V spinor[spinor_reals];
      V link[Reals];
      hop<Mu, 1>(sum, up, links.lanes(directions * parity + Mu, here), in.lanes(rhs, above, folded && last, spinor));
      hop<Mu, -1>(sum, down, links.lanes(directions * (1 - parity) + Mu, below, folded && at == 0, link),
                  in.lanes(rhs, below, folded && at == 0, spinor));
    } else {
      hop<Mu, 1>(sum, up, links.lanes(directions * parity + Mu, here), in.lanes(rhs, above));
      hop<Mu, -1>(sum, down, links.lanes(directions * (1 - parity) + Mu, below), in.lanes(rhs, below));
    }
    links.prefetch(directions * parity + Mu, here);
    links.prefetch(directions * (1 - parity) + Mu, below);
    // The other neighbours have been read of late.
    if constexpr (Mu >= 2) in.prefetch(rhs, above);
    if constexpr (Mu == 3) out.prefetch(rhs, here);
  }

  KOKKOS_FORCEINLINE_FUNCTION void visit(std::uint32_t item) const {
    int const half = take(item, order.x) * runtime::lanes<T>;
    int k = take(item, order.rhs_in_tile);
    int y = take(item, order.tile_y);
    int z = take(item, order.tile_z);
    int t = take(item, order.tile_t);
    k += take(item, order.rhs_tiles) * order.rhs_in_tile.value;
    y += take(item, order.y) * order.tile_y.value;
    z += take(item, order.slab) * order.tile_z.value;
    t += take(item, order.t) * order.tile_t.value;
    z += item * order.slab.value * order.tile_z.value;
    Place const here{(t * extent[2] + z) * extent[1] + y, half};
    int const rhs = batch[k];

    V sum[spinor_reals] = {};
    hop_along_x(sum, rhs, here, (y + z + t + parity) & 1);
    hop_along<1>(sum, rhs, here, y, 1);
    hop_along<2>(sum, rhs, here, z, extent[1]);
    hop_along<3>(sum, rhs, here, t, extent[1] * extent[2]);
    auto const block_of = [&](int lower) {
      blocks.prefetch(2 * parity + lower, here);
      return blocks.lanes(2 * parity + lower, here);
    };
    if (x.data != nullptr) {
      auto const stored = x.lanes(rhs, here);
      V kept[spinor_reals];
      GRANARY_UNROLL
      for (int c = 0; c < spinor_reals; ++c) kept[c] = stored[c];
      if (blocks.data != nullptr && !blocks_last) multiply_by_blocks(kept, block_of);
      GRANARY_UNROLL
      for (int c = 0; c < spinor_reals; ++c) sum[c] += keep * kept[c];
    }
    if (blocks.data != nullptr && blocks_last) multiply_by_blocks(sum, block_of);
    out.put(rhs, here, sum);
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Member const& team) const {
    int const first = team.league_rank() * team_items;
    if constexpr (runtime::on_gpu) {
      if (first + team.team_rank() < order.items) visit(first + team.team_rank());
    } else {
      for (int item = first; item < runtime::smaller(first + team_items, order.items); ++item) visit(item);
    }
  }
};

}  // namespace granary::wilson
