// The pair sums with each pair computed once, and applied to both of its bodies.
#pragma once

#include "core/nbody/detail/kernels.hpp"

namespace granary::nbody::detail {

inline constexpr int mutual_threads = on_gpu ? 64 : 1;

/// The bodies are cut into blocks, and a team takes two of them: the targets in registers, the sources in scratch. At
/// any time each lane of the team meets another source, so the pull on that source is added in place, without atomics.
///
/// Block I meets block I + offset, around the ring, for offsets up to half the ring. A launch covers a few offsets,
/// each with two rows of the partial sums to itself, and later launches add to those rows. So the bits repeat.
template <class T, int Group, Sum What>
struct MutualSums {
  using V = Simd<T>;
  static constexpr int width = mutual_threads * lanes<T>;
  static constexpr int block = on_gpu ? width * Group : 256;
  /// The first `width` sources stand again at the end, so that the lanes rotate through them without wrapping.
  static constexpr int row = block + width;
  static constexpr int scratch_values = 7 * row;  // x, y, z, mass and the three sums

  Point<T> const* points;
  Index count;
  T softening2;
  PartialSums<T> sums;
  Index first_offset;
  bool adds = false;  ///< to the sums of an earlier launch

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index blocks() const { return divide_up(count, block); }

  /// Beyond the end, bodies without mass.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point<T> body(Index index) const {
    Point<T> point = points[smaller(index, count - 1)];
    if (index >= count) point.mass = 0;
    return point;
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    Index const turn = team.league_rank() / blocks();
    Index const targets = (team.league_rank() - turn * blocks()) * block;
    Index const offset = first_offset + turn;
    Index const sources = (targets + offset * block) % (blocks() * block);
    T* const tile = scratch<T>(team, scratch_values);
    for_items(team, row, [&](int i) {
      Point<T> const source = body(sources + i % block);
      tile[i] = source.x;
      tile[row + i] = source.y;
      tile[2 * row + i] = source.z;
      tile[3 * row + i] = source.mass;
      for (int axis = 0; axis < 3; ++axis) tile[(4 + axis) * row + i] = 0;
    });
    synchronize(team);

    int const own = team.team_rank() * lanes<T>;
    for (int first = own; first < block; first += Group * width) meet(team, tile + own, targets + first, 2 * turn);

    // A block meets itself, and the one opposite it, in both orders.
    bool const met_twice = offset == 0 || 2 * offset == blocks();
    for_items(team, block, [&](int i) {
      for (int axis = 0; axis < 3; ++axis) {
        T const* const pull = tile + (4 + axis) * row + i;
        T& total = sums.row(2 * turn + 1, axis)[sources + i];
        total = (adds ? total : 0) + (met_twice ? 0 : pull[0] + (i < width ? pull[block] : 0));
      }
    });
  }

  /// All sources with this thread's `Group` vectors of targets.
  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void meet(Member const& team, T* tile, Index first, Index chunk) const {
    V x[Group];
    V y[Group];
    V z[Group];
    V mass[Group];
    V a[3][Group] = {};
    GRANARY_UNROLL
    for (int g = 0; g < Group; ++g) {
      auto const target = [&](int l) { return body(first + g * width + l); };
      x[g] = generate<T>([&](int l) { return target(l).x; });
      y[g] = generate<T>([&](int l) { return target(l).y; });
      z[g] = generate<T>([&](int l) { return target(l).z; });
      mass[g] = generate<T>([&](int l) { return target(l).mass; });
    }
    for (int rotation = 0; rotation < width; ++rotation) {
      for (T* source = tile + rotation; source < tile + block; source += width) {
        V b[3] = {load(source + 4 * row), load(source + 5 * row), load(source + 6 * row)};
        GRANARY_UNROLL
        for (int g = 0; g < Group; ++g) {
          V const d[3] = {load(source) - x[g], load(source + row) - y[g], load(source + 2 * row) - z[g]};
          V const r2 = d[0] * d[0] + (d[1] * d[1] + (d[2] * d[2] + softening2));
          auto const weight = inverse_root<3, T>(r2, g % 2 == 0);
          V action = weight.times(load(source + 3 * row));
          V reaction = weight.times(mass[g]);
          if constexpr (What == Sum::force) {
            action = r2 > softening2 ? action : V{};
            reaction = r2 > softening2 ? reaction : V{};
          }
          GRANARY_UNROLL
          for (int axis = 0; axis < 3; ++axis) {
            a[axis][g] += action * d[axis];
            b[axis] -= reaction * d[axis];
          }
        }
        GRANARY_UNROLL
        for (int axis = 0; axis < 3; ++axis) store(source + (4 + axis) * row, b[axis]);
      }
      synchronize(team);
    }
    GRANARY_UNROLL
    for (int k = 0; k < 3 * Group; ++k) {
      T* const total = sums.row(chunk, k % 3) + first + k / 3 * width;
      store(total, (adds ? load(total) : V{}) + a[k % 3][k / 3]);
    }
  }
};

}  // namespace granary::nbody::detail
