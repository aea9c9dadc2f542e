// Several sweeps per pass over memory.
//
// A team takes a tile of the plane and marches along the last axis. Level 0 is the input, and level t is the field t
// sweeps later. When input plane z arrives, plane z - 1 of level 1 can be computed, with it plane z - 2 of level 2, and
// so on; the last level is written out. Scratch holds the two latest planes of each level, and their roles swap at
// each step, so one barrier per step is enough. Each level is right one cell less far out than the one before, so tiles
// overlap by the depth.
#pragma once

#include <utility>

#include "core/jacobi/detail/tiles.hpp"

namespace granary::jacobi::detail {

template <class T, int Dims, bool Source, int Depth, int Width, int Height, int Threads>
struct FusedSweeps {
  using V = Simd<T>;
  static constexpr int cells = Width * Height;
  static constexpr int padding = Tile{Depth, Width, Height, Threads}.padding();
  static constexpr int scratch_cells = Tile{Depth, Width, Height, Threads}.scratch_cells();
  static constexpr int margin_x = Tile{Depth, Width, Height, Threads}.margin<T>();
  static constexpr int margin_y = Dims == 2 ? 0 : Depth;
  static constexpr int step_x = Width - 2 * margin_x;
  static constexpr int step_y = Height - 2 * margin_y;
  /// A thread has `columns` vectors in each of `rows` rows.
  static constexpr int across = smaller(Threads, Width / lanes<T>);
  static constexpr int columns = Width / lanes<T> / across;
  static constexpr int rows = Height / (Threads / across);
  static_assert(columns * rows * Threads * lanes<T> == cells);
  /// A GPU thread fetches its input a step ahead, into registers.
  static constexpr int held = on_gpu ? columns * rows : 1;

  FusedPass<T> pass;
  int tiles_x;
  int tiles_y;
  int planes_per_team;

  /// A stretch of the tile's coordinates.
  struct Interval {
    int lo, hi;
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(int i) const { return i >= lo && i < hi; }
  };
  struct Window {
    Interval x, y, z;
  };

  /// Takes the vector `value` of the newest input plane through all levels. Cells outside `changing` keep their values.
  template <bool Masked>
  KOKKOS_FORCEINLINE_FUNCTION V cascade(V value, T const* latest, T* older, Index at, int x, int y, int z,
                                        Window const& changing) const {
    auto const changes = [&](int t) {
      return !Masked || (t < pass.sweeps && changing.y.has(y) && changing.z.has(z - t - 1));
    };
    V partial[Depth];
    GRANARY_UNROLL
    for (int t = 0; t < Depth; ++t) {
      partial[t] = lateral_sum<Dims>(latest + t * cells, Width) + load(older + t * cells);
      if (Source && changes(t)) partial[t] += load(pass.f + at - (t + 1) * pass.layout.plane);
    }
    V const place = lane_numbers<T>() + static_cast<T>(x);
    GRANARY_UNROLL
    for (int t = 0; t < Depth; ++t) {
      store(older + t * cells, value);
      value = updated<Dims, T>(partial[t], value);
      if constexpr (Masked) {
        V const kept = load(latest + t * cells);
        value = place >= static_cast<T>(changing.x.lo) ? (place < static_cast<T>(changing.x.hi) ? value : kept) : kept;
        if (!changes(t)) value = kept;
      }
    }
    return value;
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    int const tile = team.league_rank();
    Index const x0 = pass.box.lo[0] + Index{tile % tiles_x} * step_x - margin_x;
    Index const y0 = pass.box.lo[1] + Index{tile / tiles_x % tiles_y} * step_y - margin_y;
    Index const z0 = pass.box.lo[2] + Index{tile / tiles_x / tiles_y} * planes_per_team - Depth;
    int const steps = static_cast<int>(smaller<Index>(planes_per_team + Depth, pass.box.hi[2] - z0)) + Depth;
    // The part of a box within the tile, less a margin.
    auto const window = [&](Box const& box, int mx, int my, int mz) {
      auto const cut = [&](int axis, Index origin, int lo, int hi) {
        return Interval{static_cast<int>(larger<Index>(box.lo[axis] - origin, lo)),
                        static_cast<int>(smaller<Index>(box.hi[axis] - origin, hi))};
      };
      return Window{cut(0, x0, mx, Width - mx), cut(1, y0, my, Height - my), cut(2, z0, mz, steps - mz)};
    };
    Window const stored = window(pass.stored, 0, 0, 0);
    Window const written = window(pass.box, margin_x, margin_y, Depth);
    Window const changing = window(pass.interior, 0, 0, -Depth);

    T* latest = scratch<T>(team, scratch_cells);
    // Leftovers only reach cells that are thrown away, but a CPU is slow on those that look like subnormal numbers.
    if constexpr (!on_gpu) for_items(team, scratch_cells, [&](int i) { latest[i] = 0; });
    latest += padding;
    T* older = latest + Depth * cells + padding;

    int const own_x = team.team_rank() % across * lanes<T>;
    int const own_y = Dims == 2 ? 0 : team.team_rank() / across;
    Index const plane = pass.layout.plane;
    // Calls visit(slot, x, y, offset) for this thread's vectors that the pass needs.
    auto const for_vectors = [&](auto const& visit) {
      auto const one = [&](int row, int column) {
        int const x = own_x + column * across * lanes<T>;
        int const y = own_y + row * (Threads / across);
        if (x + lanes < T >> stored.x.lo && x < stored.x.hi && x < written.x.hi + Depth && stored.y.has(y))
          visit(on_gpu ? row * columns + column : 0, x, y, x + y * pass.layout.pitch);
      };
      if constexpr (on_gpu) {
        GRANARY_UNROLL
        for (int slot = 0; slot < held; ++slot) one(slot / columns, slot % columns);
      } else {
        int const used = smaller(columns, divide_up(written.x.hi + Depth, lanes<T>));
        for (int row = 0; row < smaller(rows, stored.y.hi); ++row)
          for (int column = 0; column < used; ++column) one(row, column);
      }
    };

    V ahead[held] = {};
    Index corner = pass.layout(x0, y0, z0);
    if (on_gpu && stored.z.has(0))
      for_vectors([&](int slot, int, int, Index at) { ahead[slot] = load(pass.in + corner + at); });
    for (int z = 0; z < steps; ++z, corner += plane) {
      bool const all_change = pass.sweeps == Depth && changing.z.has(z - 1) && changing.z.has(z - Depth);
      bool const fetches = stored.z.has(on_gpu ? z + 1 : z);
      bool const writes = written.z.has(z - Depth);
      for_vectors([&](int slot, int x, int y, Index offset) {
        Index const at = corner + offset;
        V value = ahead[slot];
        if (fetches) (on_gpu ? ahead[slot] : value) = load(pass.in + at + (on_gpu ? plane : 0));
        prefetch(pass.in + at + plane);
        prefetch(pass.out + at - (Depth - 1) * plane);
        int const cell = x + y * Width;
        if (all_change && x >= changing.x.lo && x + lanes<T> <= changing.x.hi && changing.y.has(y)) {
          value = cascade<false>(value, latest + cell, older + cell, at, x, y, z, changing);
        } else {
          value = cascade<true>(value, latest + cell, older + cell, at, x, y, z, changing);
        }
        if (writes && written.x.has(x) && written.y.has(y))
          store_first(pass.out + at - Depth * plane, value, written.x.hi - x);
      });
      synchronize(team);
      T* const newest = older;
      older = latest;
      latest = newest;
    }
  }
};

template <class T, int Dims, bool Source, int Which>
void launch_fused(Exec const& exec, FusedPass<T> const& pass) {
  constexpr Tile tile = tiles_for(Dims)[Which];
  using Kernel = FusedSweeps<T, Dims, Source, tile.depth, tile.width, tile.height, tile.threads>;
  Index const tiles_x = divide_up(pass.box.extent(0), Kernel::step_x);
  Index const tiles_y = divide_up(pass.box.extent(1), Kernel::step_y);
  // Enough teams to balance the load, but each long enough to repay the 2 x depth steps that fill its pipeline.
  Index const wanted = Index{limits().units} * (on_gpu ? 48 : 8);
  Index const slabs = divide_up(wanted, tiles_x * tiles_y);
  Index const planes = smaller<Index>(larger<Index>(divide_up(pass.box.extent(2), slabs), 8 * tile.depth), 1 << 20);
  Index const league = tiles_x * tiles_y * divide_up(pass.box.extent(2), planes);
  BoundedTeams<tile.threads> policy(exec, static_cast<int>(league), tile.threads);
  policy.set_scratch_size(fast_scratch, Kokkos::PerTeam(scratch_bytes<T>(tile.scratch_cells())));
  Kokkos::parallel_for("granary::jacobi::fused_sweeps", light(policy),
                       Kernel{pass, static_cast<int>(tiles_x), static_cast<int>(tiles_y), static_cast<int>(planes)});
}

template <class T, int Dims>
void sweep_fused(Exec const& exec, int tile, FusedPass<T> const& pass) {
  auto const launch = [&](auto which) {
    pass.f != nullptr ? launch_fused<T, Dims, true, decltype(which)::value>(exec, pass)
                      : launch_fused<T, Dims, false, decltype(which)::value>(exec, pass);
  };
  static_assert(Tiles().size() == 4);
  switch (tile) {
    case 0: return launch(std::integral_constant<int, 0>());
    case 1: return launch(std::integral_constant<int, 1>());
    case 2: return launch(std::integral_constant<int, 2>());
    default: return launch(std::integral_constant<int, 3>());
  }
}

}  // namespace granary::jacobi::detail
