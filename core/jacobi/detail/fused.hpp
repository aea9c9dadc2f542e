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

/// A stretch of a tile's coordinates.
struct Interval {
  int lo, hi;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(int i) const { return i >= lo && i < hi; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(int first, int last) const { return first >= lo && last < hi; }
};

struct Window {
  Interval x, y, z;
};

template <class T, int Dims, bool Source, int Depth, int Width, int Height, int Patch>
struct FusedSweeps {
  using V = Simd<T>;
  static constexpr int cells = Width * Height;
  static constexpr int threads = Tile{Depth, Width, Height, Patch}.threads();
  static constexpr int padding = Tile{Depth, Width, Height, Patch}.padding();
  static constexpr int scratch_cells = Tile{Depth, Width, Height, Patch}.scratch_cells();
  static constexpr int margin_x = Tile{Depth, Width, Height, Patch}.margin<T>();
  static constexpr int margin_y = Dims == 2 ? 0 : Depth;
  static constexpr int step_x = Width - 2 * margin_x;
  static constexpr int step_y = Height - 2 * margin_y;
  /// From one vector of a patch to the next. In 3-D they lie above each other, and so share their neighbours.
  static constexpr int next_x = Dims == 2 ? Width / Patch : 0;
  static constexpr int next_y = Dims == 2 ? 0 : 1;
  static constexpr int next_cell = next_x + next_y * Width;
  /// Patches start at x below this.
  static constexpr int span = Dims == 2 ? next_x : Width;
  static_assert(span % lanes<T> == 0 && (Dims == 2 ? Width : Height) % Patch == 0);

  FusedPass<T> pass;
  int tiles_x;
  int tiles_y;
  int planes_per_team;

  /// Where a patch stands at one step.
  struct Place {
    int x, y, z;
    Index at;  ///< its offset in the newest input plane
    T const* latest;
    T* older;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index next_offset() const { return next_x + next_y * pass.layout.pitch; }

  /// Takes a patch of the newest input plane through all levels.
  KOKKOS_FORCEINLINE_FUNCTION void cascade(V (&value)[Patch], Place const& p) const {
    GRANARY_UNROLL
    for (int t = 0; t < Depth; ++t) {
      V partial[Patch];
      GRANARY_UNROLL
      for (int k = 0; k < Patch; ++k) {
        int const cell = t * cells + k * next_cell;
        partial[k] = lateral_sum<Dims>(p.latest + cell, Width) + load(p.older + cell);
        if constexpr (Source) partial[k] += load(pass.f + p.at + k * next_offset() - (t + 1) * pass.layout.plane);
      }
      GRANARY_UNROLL
      for (int k = 0; k < Patch; ++k) {
        store(p.older + t * cells + k * next_cell, value[k]);
        value[k] = updated<Dims, T>(partial[k], value[k]);
      }
    }
  }

  /// The same for vector k of a patch at the edge of the grid, or in a pass of fewer sweeps: cells that are not to
  /// change keep their values.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION V cascade_at_edge(V value, int k, Place const& p,
                                                              Window const& changing) const {
    int const x = p.x + k * next_x;
    bool const in_rows = changing.y.has(p.y + k * next_y) && changing.x.lo < x + lanes<T> && x < changing.x.hi;
    V const place = lane_numbers<T>() + static_cast<T>(x);
    GRANARY_UNROLL
    for (int t = 0; t < Depth; ++t) {
      int const cell = t * cells + k * next_cell;
      V const above = value;
      value = load(p.latest + cell);
      if (in_rows && t < pass.sweeps && changing.z.has(p.z - t - 1)) {
        V partial = lateral_sum<Dims>(p.latest + cell, Width) + load(p.older + cell);
        if constexpr (Source) partial += load(pass.f + p.at + k * next_offset() - (t + 1) * pass.layout.plane);
        V const fresh = updated<Dims, T>(partial, above);
        value = on_gpu
                    ? fresh
                    : (place >= static_cast<T>(changing.x.lo) ? (place < static_cast<T>(changing.x.hi) ? fresh : value)
                                                              : value);
      }
      store(p.older + cell, above);
    }
    return value;
  }

  /// Bit k tells whether vector k of the patch at (x, y) has a cell in the window.
  static KOKKOS_FORCEINLINE_FUNCTION unsigned touching(Window const& window, int x, int y) {
    unsigned bits = 0;
    GRANARY_UNROLL
    for (int k = 0; k < Patch; ++k, x += next_x, y += next_y)
      bits |= window.x.lo < x + lanes<T> && x < window.x.hi && window.y.has(y) ? 1U << k : 0;
    return bits;
  }

  KOKKOS_FORCEINLINE_FUNCTION void fetch(V (&value)[Patch], Index at, unsigned which) const {
    GRANARY_UNROLL
    for (int k = 0; k < Patch; ++k)
      if ((which >> k & 1) != 0) value[k] = load(pass.in + at + k * next_offset());
  }

  /// `count` patches side by side that are far from any edge, without the tests that the others need.
  KOKKOS_FORCEINLINE_FUNCTION void along_row(Place p, int count, unsigned results) const {
    for (; count > 0; --count, p.at += lanes<T>, p.latest += lanes<T>, p.older += lanes<T>) {
      V value[Patch];
      fetch(value, p.at, ~0U);
      cascade(value, p);
      GRANARY_UNROLL
      for (int k = 0; k < Patch; ++k) {
        prefetch(pass.in + p.at + k * next_offset() + pass.layout.plane);
        if ((results >> k & 1) == 0) continue;
        T* const to = pass.out + p.at + k * next_offset() - Depth * pass.layout.plane;
        prefetch(to + pass.layout.plane);
        store(to, value[k]);
      }
    }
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

    // A GPU thread has one patch, which it fetches a step ahead, into registers. A CPU thread visits them all.
    constexpr int lead = on_gpu ? 1 : 0;
    int const first_x = team.team_rank() % span;
    int const first_y = team.team_rank() / span * Patch;
    int const end_x = on_gpu ? first_x + 1 : smaller(int{span}, written.x.hi + Depth);
    int const end_y = on_gpu ? first_y + 1 : smaller(stored.y.hi, written.y.hi + margin_y);
    Index const plane = pass.layout.plane;
    Index corner = pass.layout(x0, y0, z0);
    V ahead[Patch] = {};
    for (int z = -lead; z < steps; ++z) {
      bool const all_change = pass.sweeps == Depth && changing.z.has(z - Depth, z - 1);
      bool const fetches = stored.z.has(z + lead);
      bool const writes = written.z.has(z - Depth);
      for (int y = first_y; y < end_y; y += Patch)
        for (int x = first_x; x < end_x; x += lanes<T>) {
          int const cell = x + y * Width;
          Place const p{x, y, z, corner - lead * plane + x + y * pass.layout.pitch, latest + cell, older + cell};
          int const last_x = x + (Patch - 1) * next_x + lanes<T> - 1;
          int const last_y = y + (Patch - 1) * next_y;
          bool const inside = changing.x.has(x, last_x) && changing.y.has(y, last_y);
          if (!on_gpu && all_change && fetches && inside && written.x.has(x, last_x)) {
            int const count = smaller(divide_up(end_x - x, lanes<T>), divide_up(written.x.hi - last_x, lanes<T>));
            along_row(p, count, writes ? touching(written, x, y) : 0);
            x += (count - 1) * lanes<T>;
            continue;
          }
          V value[Patch];
          if (!on_gpu && fetches) fetch(ahead, p.at, inside ? ~0U : touching(stored, x, y));
          GRANARY_UNROLL
          for (int k = 0; k < Patch; ++k) value[k] = ahead[k];
          if (on_gpu && fetches) fetch(ahead, p.at + plane, touching(stored, x, y));

          if (all_change && inside) {
            cascade(value, p);
          } else {
            GRANARY_UNROLL
            for (int k = 0; k < Patch; ++k) value[k] = cascade_at_edge(value[k], k, p, changing);
          }

          unsigned const results = writes ? touching(written, x, y) : 0;
          GRANARY_UNROLL
          for (int k = 0; k < Patch; ++k)
            if ((results >> k & 1) != 0)
              store_first(pass.out + p.at + k * next_offset() - Depth * plane, value[k],
                          on_gpu ? 1 : written.x.hi - x - k * next_x);
        }
      synchronize(team);
      T* const newest = older;
      older = latest;
      latest = newest;
      corner += plane;
    }
  }
};

template <class T, int Dims, bool Source, int Which>
void launch_fused(Exec const& exec, FusedPass<T> const& pass) {
  constexpr Tile tile = tiles_for(Dims)[Which];
  using Kernel = FusedSweeps<T, Dims, Source, tile.depth, tile.width, tile.height, tile.patch>;
  Index const tiles_x = divide_up(pass.box.extent(0), Kernel::step_x);
  Index const tiles_y = divide_up(pass.box.extent(1), Kernel::step_y);
  // Enough teams to balance the load, but each long enough to repay the 2 x depth steps that fill its pipeline.
  Index const wanted = Index{limits().units} * (on_gpu ? 48 : 8);
  Index const slabs = divide_up(wanted, tiles_x * tiles_y);
  // A grid too small to fill the device waits for one team's march, so there it is as short as can be.
  Index const least = smaller<Index>(8 * tile.depth, 1 + 8 * pass.box.extent(2) * tiles_x * tiles_y / wanted);
  Index const planes = smaller<Index>(larger(divide_up(pass.box.extent(2), slabs), least), 1 << 20);
  Index const league = tiles_x * tiles_y * divide_up(pass.box.extent(2), planes);
  // Bounds of 1024 threads hold each to 64 registers, so that several teams fit on a multiprocessor.
  BoundedTeams<on_gpu ? 1024 : 1> policy(exec, static_cast<int>(league), Kernel::threads);
  policy.set_scratch_size(fast_scratch, Kokkos::PerTeam(scratch_bytes<T>(tile.scratch_cells())));
  Kokkos::parallel_for("granary::jacobi::fused_sweeps", as_kernel_argument(policy),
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
