// For few derivatives: each thread keeps all sums for its own bins in registers.
#pragma once

#include "core/fit/detail/pass/inputs.hpp"

namespace granary::fit::detail {

/// Each thread takes `Batch` vectors of bins at a time.
template <int Capacity, int Batch>
struct NarrowKernel : PassInputs {
  using TeamSlots = Slots<Batch, threads>;

  /// In the end the slots take each thread's sums, for the team to add up.
  static constexpr int slots_for(int slots, int derivatives) {
    return larger(slots, divide_up(static_cast<int>(sum_count(derivatives)), Batch));
  }
  static Index bytes_for(int slots, int derivatives) {
    return scratch_bytes<double>(Index{slots_for(slots, derivatives)} * TeamSlots::size);
  }
  static bool can_take(int slots, int derivatives) {
    return derivatives <= Capacity && bytes_for(slots, derivatives) <= limits().scratch;
  }

  struct Sums {
    V statistic{};
    V gradient[Capacity] = {};
    V curvature[Capacity * (Capacity + 1) / 2] = {};
  };

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    Task const task = tasks[team.league_rank()];
    int const own = team.team_rank() * lanes<double>;
    auto* const memory = scratch<double>(team, Index{slot_count} * TeamSlots::size);
    TeamSlots const slots{memory + own};
    Sums sums;
    Fetched<Batch> fetched;
    for (int first = own; first < task.count; first += TeamSlots::size) {
      Contribution bins[Batch];
      evaluate(task, first, slots, fetched, bins);
      add(slots, bins, sums);
    }

    auto const leave = [&](int term, V value) { store(memory + own + term * TeamSlots::stride, value); };
    leave(0, sums.statistic);
    GRANARY_UNROLL
    for (int i = 0; i < Capacity; ++i) {
      if (i >= derivatives) break;
      leave(1 + i, sums.gradient[i]);
      GRANARY_UNROLL
      for (int j = 0; j <= i; ++j) leave(1 + derivatives + i * (i + 1) / 2 + j, sums.curvature[i * (i + 1) / 2 + j]);
    }
    synchronize(team);
    for_items(team, terms(), [&](int term) {
      double total = 0;
      // Neighbouring threads start in different banks of a GPU's scratch.
      for (int i = 0; i < TeamSlots::stride; ++i)
        total += memory[term * TeamSlots::stride + (term + i) % TeamSlots::stride];
      partial_sums[Index{team.league_rank()} * terms() + term] = total;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(TeamSlots slots, Contribution const (&bins)[Batch], Sums& sums) const {
    int column[Capacity];
    GRANARY_UNROLL
    for (int i = 0; i < Capacity; ++i) column[i] = outputs[smaller(i + 1, derivatives)];
    GRANARY_UNROLL
    for (int k = 0; k < Batch; ++k) {
      sums.statistic += bins[k].statistic;
      V d[Capacity];
      GRANARY_UNROLL
      for (int i = 0; i < Capacity; ++i) {
        d[i] = slots.get(column[i], k);
        sums.gradient[i] += bins[k].r * d[i];
        V const weighted = bins[k].w * d[i];
        GRANARY_UNROLL
        for (int j = 0; j <= i; ++j) sums.curvature[i * (i + 1) / 2 + j] += weighted * d[j];
      }
    }
  }
};

}  // namespace granary::fit::detail
