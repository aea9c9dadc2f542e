// The kernel of the hopping term. Hops from other ranks have weight 0 here, and are added by faces.hpp.
#pragma once

#include "core/runtime/device/streaming.hpp"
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
  bool past_cache;              ///< whether `out` is too large to stay in a CPU's cache
  int extent[directions] = {};  ///< of the rows as they are stored
  T within[directions] = {};    ///< the weight of a hop
  T across[directions] = {};    ///< and of one over the edge of the rank's block

  /// The blocks that a CPU's thread will need next, and has not read of late. Asked for all at once, they would stall
  /// it; so each hop asks for an eighth of each.
  struct Ahead {
    T const* spinors[5];
    T const* blocks[2];  ///< null unless this is the first right-hand side to need them, as are the links
    bool links;

    template <int Count>
    KOKKOS_FORCEINLINE_FUNCTION static void ask(T const* next, int reals, int part) {
      constexpr int line = 64 / sizeof(T);
      int const lines = (reals * block_sites<T> + line - 1) / line;
      GRANARY_UNROLL
      for (int k = part * lines / Count; k < (part + 1) * lines / Count; ++k) runtime::prefetch(next + k * line);
    }
  };

  /// After right-hand side number `k` of the batch comes the next at the same sites, and after the last the first at
  /// the following sites.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Ahead ahead_of(int k, Place here, int z, int t) const {
    int const slice = extent[1] * extent[2];
    bool const first_rhs = k == 0;
    bool const last_rhs = k == batch.count - 1;
    auto const next = [&](Spinors<T> const& field, int rows_on) {
      return field.at(batch[last_rhs ? 0 : k + 1], {here.row + rows_on, here.half}) +
             (last_rhs ? spinor_reals * block_sites<T> : 0);
    };
    T const* const above = next(in, t == extent[3] - 1 ? -t * slice : slice);
    Ahead ahead{{above, next(in, t == 0 ? (extent[3] - 1) * slice : -slice),
                 next(in, z == extent[2] - 1 ? -z * extent[1] : extent[1]), x.data != nullptr ? next(x, 0) : above,
                 past_cache ? above : next(out, 0)},
                {},
                first_rhs};
    for (int lower = 0; lower < 2 && first_rhs && blocks.data != nullptr; ++lower)
      ahead.blocks[lower] = blocks.at(2 * parity + lower, here) + block_reals * block_sites<T>;
    return ahead;
  }

  template <class Link>
  KOKKOS_FORCEINLINE_FUNCTION static T const* start_of(Link const& link) {
    if constexpr (requires { link.within; }) {
      return link.within.first;
    } else {
      return link.first;
    }
  }

  template <int Mu, int Step, class Link, class Spinor>
  KOKKOS_FORCEINLINE_FUNCTION void hop(V (&sum)[spinor_reals], Ahead const& ahead, V weight, Link const& link,
                                       Spinor const& psi) const {
    if constexpr (!runtime::on_gpu) {
      constexpr int part = 2 * Mu + (Step < 0 ? 1 : 0);
      runtime::keep_order();
      GRANARY_UNROLL
      for (T const* const next : ahead.spinors) Ahead::template ask<8>(next, spinor_reals, part);
      if (ahead.blocks[0] != nullptr) Ahead::template ask<4>(ahead.blocks[part / 4], block_reals, part % 4);
      if (ahead.links) Ahead::template ask<1>(start_of(link) + Reals * block_sites<T>, Reals, 0);
    }
    V const sign = runtime::splat<T>(Step * forward);
    V half[half_reals];
    V moved[half_reals];
    project<Mu>(half, sign, psi);
    transport<Reals, (Step < 0)>(moved, link, half);
    expand<Mu>(sum, sign, weight, moved);
  }

  /// `shifted` is 1 in rows whose sites have odd x.
  KOKKOS_FORCEINLINE_FUNCTION void hop_along_x(V (&sum)[spinor_reals], Ahead const& ahead, int rhs, Place here,
                                               int shifted) const {
    int const length = extent[0] / 2;
    V const half = in.places_in_row() + static_cast<T>(here.half);
    V const inner = half < static_cast<T>(length) ? runtime::splat(within[0]) : V{};
    V const outer = half < static_cast<T>(length) ? runtime::splat(across[0]) : V{};

    // The last lane of a step up, and the first of a step down, leave the block and perhaps the row.
    int const top = runtime::smaller(here.half + runtime::lanes<T>, length) - 1;
    int const above = top + shifted == length ? 0 : top + shifted;
    hop<0, 1>(sum, ahead, half == static_cast<T>(length - shifted) ? outer : inner,
              links.lanes(directions * parity, here),
              in.lanes(rhs, here, shifted, half == static_cast<T>(top), top, above));
    int const step = shifted - 1;
    int const below = here.half + step < 0 ? length - 1 : here.half + step;
    auto const bottom = half == static_cast<T>(here.half);
    hop<0, -1>(sum, ahead, half == static_cast<T>(-shifted) ? outer : inner,
               links.lanes(directions * (1 - parity), here, step, bottom, here.half, below),
               in.lanes(rhs, here, step, bottom, here.half, below));
  }

  /// The site is at `at` along a direction in which rows are `stride` apart.
  template <int Mu>
  KOKKOS_FORCEINLINE_FUNCTION void hop_along(V (&sum)[spinor_reals], Ahead const& ahead, int rhs, Place here, int at,
                                             int stride) const {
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
      hop<Mu, 1>(sum, ahead, up, links.lanes(directions * parity + Mu, here),
                 in.lanes(rhs, above, folded && last, spinor));
      hop<Mu, -1>(sum, ahead, down, links.lanes(directions * (1 - parity) + Mu, below, folded && at == 0, link),
                  in.lanes(rhs, below, folded && at == 0, spinor));
    } else {
      hop<Mu, 1>(sum, ahead, up, links.lanes(directions * parity + Mu, here), in.lanes(rhs, above));
      hop<Mu, -1>(sum, ahead, down, links.lanes(directions * (1 - parity) + Mu, below), in.lanes(rhs, below));
    }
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

    Ahead const ahead = runtime::on_gpu ? Ahead() : ahead_of(k, here, z, t);
    V sum[spinor_reals] = {};
    hop_along_x(sum, ahead, rhs, here, (y + z + t + parity) & 1);
    hop_along<1>(sum, ahead, rhs, here, y, 1);
    hop_along<2>(sum, ahead, rhs, here, z, extent[1]);
    hop_along<3>(sum, ahead, rhs, here, t, extent[1] * extent[2]);
    auto const block_of = [&](int lower) { return blocks.lanes(2 * parity + lower, here); };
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
    if (!runtime::on_gpu && past_cache) {
      GRANARY_UNROLL
      for (int c = 0; c < spinor_reals; ++c) runtime::store_past_cache(out.at(rhs, here) + c * block_sites<T>, sum[c]);
    } else {
      out.put(rhs, here, sum);
    }
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Member const& team) const {
    int const first = team.league_rank() * team_items;
    if constexpr (runtime::on_gpu) {
      if (first + team.team_rank() < order.items) visit(first + team.team_rank());
    } else {
      for (int item = first; item < runtime::smaller(first + team_items, order.items); ++item) visit(item);
      runtime::finish_stores_past_cache();
    }
  }
};

}  // namespace granary::wilson
