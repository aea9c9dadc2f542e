// For many derivatives: the curvature is the matrix product D^T D, where D has a row for each bin, and the team
// computes it in square tiles. Each row is scaled by sqrt(w), and has r / sqrt(w) as a last column, so that the
// product's last row is the gradient.
#pragma once

#include "core/fit/detail/pass/inputs.hpp"

namespace granary::fit::detail {

/// Its sums and one row of operands fit into a thread's registers.
inline constexpr int tile_edge = on_gpu ? 4 : 3;
inline constexpr int tile_entries = tile_edge * tile_edge;

/// A team evaluates this many parts of `Batch` vectors before it multiplies; on a GPU, one for each thread.
inline constexpr int wide_parts = on_gpu ? threads : 2;

/// How a team shares out its tiles. Where they are fewer than its threads, several take one tile, each for some bins.
struct TileWork {
  Tile const* tiles;
  int count;
  int sharers;

  TileWork(Tile const* tiles, int count) : tiles(tiles), count(count), sharers(larger(1, threads / count)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int shares() const { return count * sharers; }
  /// The doubles that a team needs for the sums of so many tiles, or of fewer, and for its statistic.
  static constexpr Index room(Index tiles) {
    return (larger<Index>(tiles, threads) * tile_entries + threads) * lanes<double>;
  }
};

template <int Batch, bool InFastScratch>
struct WideKernel : PassInputs {
  using TeamSlots = Slots<Batch, wide_parts>;
  static constexpr int vectors = Batch * wide_parts;

  TileWork work;
  double* team_sums;
  Index team_room;
  int scratch_level;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    Task const task = tasks[team.league_rank()];
    auto* const memory =
        scratch<double>(team, Index{slot_count} * TeamSlots::size, InFastScratch ? fast_scratch : scratch_level);
    double* const sums = team_sums + team.league_rank() * team_room;
    bool const keeps_its_tile = work.shares() <= threads;
    for_items(team, work.shares(), [&](int share) {
      for (int entry = 0; entry < tile_entries; ++entry) store(sum_of(sums, share, entry), V{});
    });
    V statistic{};
    V tile[tile_entries] = {};
    Fetched<Batch> fetched;
    for (int first = 0; first < task.count; first += TeamSlots::size) {
      for (int part = team.team_rank(); part < wide_parts; part += threads)
        statistic += make_rows(task, first + part * lanes<double>, {memory + part * lanes<double>}, fetched);
      synchronize(team);
      for_items(team, work.shares(), [&](int share) {
        multiply(memory, share, tile);
        if (keeps_its_tile && first + TeamSlots::size < task.count) return;
        GRANARY_UNROLL
        for (int entry = 0; entry < tile_entries; ++entry) {
          store(sum_of(sums, share, entry), load(sum_of(sums, share, entry)) + tile[entry]);
          tile[entry] = V{};
        }
      });
      synchronize(team);
    }
    store(sum_of(sums, team.team_rank(), tile_entries), statistic);
    synchronize(team);
    add_up(team, sums);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double* sum_of(double* sums, int share, int entry) const {
    return sums + (entry * work.shares() + share) * lanes<double>;
  }

  /// The last slot has the last column, which also fills up the last tiles.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int slot_of(int column) const {
    return column < derivatives ? outputs[1 + column] : slot_count - 1;
  }

  /// Returns the statistic of these bins.
  KOKKOS_FORCEINLINE_FUNCTION V make_rows(Task const& task, int first, TeamSlots slots, Fetched<Batch>& fetched) const {
    Contribution bins[Batch];
    evaluate(task, first, slots, fetched, bins);
    V statistic{};
    V scale[Batch];
    GRANARY_UNROLL
    for (int k = 0; k < Batch; ++k) {
      statistic += bins[k].statistic;
      // A bin without weight may still have a slope. The square of this scale is 0.
      scale[k] = bins[k].w == V{} ? splat(1e-170) : square_root<double>(bins[k].w);
      slots.set(slot_count - 1, k, bins[k].r * branchless::reciprocal_of_normal(scale[k]));
    }
    for (int column = 1; column <= derivatives; ++column) {
      int const slot = outputs[column];
      GRANARY_UNROLL
      for (int k = 0; k < Batch; ++k) {
        // This drops the far tails of peaks, whose products would slow a CPU down.
        V const slope = slots.get(slot, k);
        slots.set(slot, k, magnitude(slope) > splat(1e-145) ? slope * scale[k] : V{});
      }
    }
    return statistic;
  }

  KOKKOS_FORCEINLINE_FUNCTION void multiply(double const* memory, int share, V (&tile)[tile_entries]) const {
    int const which = share / work.sharers;
    double const* left[tile_edge];
    double const* right[tile_edge];
    GRANARY_UNROLL
    for (int i = 0; i < tile_edge; ++i) {
      left[i] = memory + slot_of(work.tiles[which].row + i) * TeamSlots::size;
      right[i] = memory + slot_of(work.tiles[which].column + i) * TeamSlots::size;
    }
    // On a GPU neighbouring threads read neighbouring bins, and so different banks of its scratch.
    int const ahead = on_gpu ? which * work.sharers : 0;
    for (int step = share - which * work.sharers; step < vectors; step += work.sharers) {
      int const at = ((step + ahead) & (vectors - 1)) * lanes<double>;
      V row[tile_edge];
      GRANARY_UNROLL
      for (int j = 0; j < tile_edge; ++j) row[j] = load(right[j] + at);
      GRANARY_UNROLL
      for (int i = 0; i < tile_edge; ++i) {
        V const factor = load(left[i] + at);
        GRANARY_UNROLL
        for (int j = 0; j < tile_edge; ++j) tile[i * tile_edge + j] += factor * row[j];
      }
    }
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void add_up(Member const& team, double* sums) const {
    double* const totals = partial_sums + Index{team.league_rank()} * terms();
    auto const total = [&](int first_share, int shares, int entry) {
      V sum{};
      for (int share = first_share; share < first_share + shares; ++share) sum += load(sum_of(sums, share, entry));
      return sum_lanes<double>(sum);
    };
    if (team.team_rank() == 0) totals[0] = total(0, threads, tile_entries);
    for_items(team, work.count * tile_entries, [&](int item) {
      int const which = item % work.count;
      int const entry = item / work.count;
      int const i = work.tiles[which].row + entry / tile_edge;
      int const j = work.tiles[which].column + entry % tile_edge;
      if (j > i || j >= derivatives || i > derivatives) return;
      totals[i == derivatives ? 1 + j : 1 + derivatives + i * (i + 1) / 2 + j] =
          total(which * work.sharers, work.sharers, entry);
    });
  }
};

}  // namespace granary::fit::detail
