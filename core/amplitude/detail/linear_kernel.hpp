// A team's work in the pass for fixed shapes. It first fills a table with a row for each event of a block. Then its
// threads share out square tiles of the sums of products of the table's columns.
#pragma once

#include "core/amplitude/detail/event_block.hpp"

namespace granary::amplitude::detail {

inline constexpr int linear_side = on_gpu || lanes<double> >= 8 ? 4 : 3;
inline constexpr int linear_terms = linear_side * linear_side;
/// The slots for a tile's side. On a GPU the gap keeps the tiles of a warp in different banks of its scratch.
inline constexpr int linear_group = on_gpu ? linear_side + 1 : linear_side;
inline constexpr int linear_threads = on_gpu ? 128 : 1;
inline constexpr int linear_teams = on_gpu ? 6 : 1;  ///< on a multiprocessor, or for a CPU's thread

/// The real or the imaginary part of an amplitude. Many classes have only one that is not 0.
struct alignas(16) Component {
  int column;  ///< among the kept ones
  int slot;
  int sum;  ///< the slot of its coherent sum's real part
  bool is_imaginary;
};

/// Some components in a row, and the first of the two slots that they add up to.
struct Stretch {
  int first, end, slot;
};

/// The first slots of its rows and of its columns, and that of its weight.
struct LinearTile {
  int row, column, weight;
};

/// A sample. The table begins with 1, ln I and its gradient, all times I / 2, so that no slope waits for a division. It
/// ends with the weights for the products of those, 4 w / I^2, and for the products of components, w / I.
struct LinearPart {
  double const* kept;
  double const* weight;
  Index events;
  int kept_columns;
  int slots;
  Stretch components, sums, couplings, tiles;  ///< in the lists of all parts
  int first_team, teams;
};

struct LinearKernel {
  LinearPart const* parts;
  Component const* by_sum;
  Component const* by_coupling;
  Stretch const* stretches;
  LinearTile const* tiles;
  int const* teams;       ///< for each in the order of the launch, its part and its number within that
  double const* factors;  ///< complex, for each of `by_sum`
  double* work;
  Index per_team, first_total, first_table;  ///< a team's results come first
  int rows, slots, strands;                  ///< `strands` threads share a tile's events
  bool is_table_in_scratch;

  struct Rows {
    double* table;
    int rows, slots;

    /// On a CPU the padding keeps columns in different sets of the cache.
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int by_slot() const { return on_gpu ? 1 : rows + 8; }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int by_event() const { return on_gpu ? slots | 1 : 1; }
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int size() const {
      return on_gpu ? rows * by_event() : slots * by_slot();
    }
    KOKKOS_FORCEINLINE_FUNCTION double* operator()(int slot, int event) const {
      return table + slot * by_slot() + event * by_event();
    }
  };

  /// Calls work(k, e) for each k of the stretch and each row e. A GPU's team may have several threads for a row.
  template <class Member, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void for_rows(Member const& team, int first, int end, Work const& work) const {
    int const across = on_gpu ? runtime::smaller(rows, team.team_size()) : 1;
    for (int k = first + team.team_rank() / across; k < end; k += team.team_size() / across)
      for (int e = team.team_rank() % across; e < rows; e += across * lanes<double>) work(k, e);
    runtime::synchronize(team);
  }

  /// Of the block that begins with this event.
  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void copy_components(Member const& team, LinearPart const& part, Rows const& at,
                                                   Index event) const {
    Index const block_size = Index{part.kept_columns} * block_events;
    double const* const kept = part.kept + event / block_events * block_size + event % block_events;
    Index const ahead = event + block_events < part.events ? block_size : 0;
    constexpr int together = on_gpu ? 9 : 1;  // loads that are under way at once
    int const first = part.components.first;
    int const last = part.components.end - 1;
    for_rows(team, 0, runtime::divide_up(last + 1 - first, together), [&](int group, int e) {
      Component some[together];
      V values[together];
      GRANARY_UNROLL
      for (int i = 0; i < together; ++i) some[i] = by_sum[runtime::smaller(first + group * together + i, last)];
      GRANARY_UNROLL
      for (int i = 0; i < together; ++i) values[i] = load(kept + some[i].column * block_events + e);
      runtime::prefetch(kept + ahead + some[0].column * block_events + e);
      GRANARY_UNROLL
      for (int i = 0; i < together; ++i) store(at(some[i].slot, e), values[i]);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_sum(Stretch const sum, Rows const& at, int e) const {
    Complex<V> total{};
    for (int k = sum.first; k < sum.end; ++k)
      total = total + load(at(by_sum[k].slot, e)) * Complex<double>{factors[2 * k], factors[2 * k + 1]};
    store(at(sum.slot, e), total.re);
    store(at(sum.slot + 1, e), total.im);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_slopes(Stretch const coupling, Rows const& at, int e) const {
    Complex<V> slope{};
    for (int k = coupling.first; k < coupling.end; ++k) {
      Component const component = by_coupling[k];
      Complex<V> const sum{load(at(component.sum, e)), load(at(component.sum + 1, e))};
      slope = slope + load(at(component.slot, e)) * (component.is_imaginary ? complex(sum.im, -sum.re) : sum);
    }
    store(at(coupling.slot, e), slope.re);
    store(at(coupling.slot + 1, e), slope.im);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_intensity(LinearPart const& part, Rows const& at, Index event, int e) const {
    double const* const weights = part.weight;
    Index const events = part.events;
    V const weight = runtime::generate<double>([=](int l) {
      return event + l >= events ? 0.0 : weights != nullptr ? weights[event + l] : 1.0;
    });
    V intensity{};
    for (int s = part.sums.first; s < part.sums.end; ++s) {
      Complex<V> const sum{load(at(stretches[s].slot, e)), load(at(stretches[s].slot + 1, e))};
      intensity += sum.re * sum.re + sum.im * sum.im;
    }
    intensity = weight == V{} ? runtime::splat(1.0) : intensity;  // such an event counts for nothing
    V const inverse = 1.0 / intensity;
    store(at(0, e), 0.5 * intensity);
    store(at(1, e), 0.5 * intensity * runtime::log(intensity));
    store(at(part.slots - 2, e), 4.0 * weight * inverse * inverse);
    store(at(part.slots - 1, e), weight * inverse);
  }

  /// Adds the events first, first + step, ... to the tile's sums, which lie `stride` apart.
  static KOKKOS_FORCEINLINE_FUNCTION void add_tile(Rows const& at, LinearTile tile, int first, int step, double* totals,
                                                   int stride) {
    V sums[linear_terms];
    GRANARY_UNROLL
    for (int k = 0; k < linear_terms; ++k) sums[k] = load(totals + k * stride);
    for (int e = first; e < at.rows; e += step) {
      V const weight = load(at(tile.weight, e));
      V columns[linear_side];
      GRANARY_UNROLL
      for (int j = 0; j < linear_side; ++j) columns[j] = load(at(tile.column + j, e));
      GRANARY_UNROLL
      for (int i = 0; i < linear_side; ++i) {
        V const weighted = weight * load(at(tile.row + i, e));
        GRANARY_UNROLL
        for (int j = 0; j < linear_side; ++j) sums[i * linear_side + j] += weighted * columns[j];
      }
    }
    GRANARY_UNROLL
    for (int k = 0; k < linear_terms; ++k) store(totals + k * stride, sums[k]);
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void run(Member const& team, LinearPart const& part, Index own, double* results,
                                       double* table) const {
    constexpr int width = lanes<double>;
    Rows const at{table, rows, slots};
    int const tile_count = part.tiles.end - part.tiles.first;
    int const items = tile_count * strands;
    // Neighbouring threads have neighbouring sums, and a CPU has a tile's together.
    int const by_item = on_gpu ? 1 : linear_terms * width;
    int const by_term = on_gpu ? items : width;
    double* const totals = results + first_total;
    runtime::for_items(team, items * linear_terms * width, [&](int i) { totals[i] = 0; });
    runtime::for_items(team, at.size(), [&](int i) { table[i] = 0; });
    runtime::synchronize(team);

    Index const blocks = runtime::divide_up(part.events, rows);
    for (Index b = blocks * own / part.teams; b < blocks * (own + 1) / part.teams; ++b) {
      copy_components(team, part, at, b * rows);
      for_rows(team, part.sums.first, part.sums.end, [&](int s, int e) { write_sum(stretches[s], at, e); });
      for_rows(team, part.couplings.first - 1, part.couplings.end, [&](int c, int e) {
        c < part.couplings.first ? write_intensity(part, at, b * rows + e, e) : write_slopes(stretches[c], at, e);
      });
      runtime::for_items(team, items, [&](int item) {
        add_tile(at, tiles[part.tiles.first + item % tile_count], item / tile_count, strands * width,
                 totals + item * by_item, by_term);
      });
      runtime::synchronize(team);
    }
    runtime::for_items(team, tile_count * linear_terms, [&](int i) {
      V sum{};
      for (int strand = 0; strand < strands; ++strand)
        sum += load(totals + (strand * tile_count + i % tile_count) * by_item + i / tile_count * by_term);
      results[i] = runtime::sum_lanes<double>(sum);
    });
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    LinearPart const part = parts[teams[2 * team.league_rank()]];
    Index const own = teams[2 * team.league_rank() + 1];
    double* const results = work + (part.first_team + own) * per_team;
    run(team, part, own, results,
        is_table_in_scratch ? runtime::scratch<double>(team, Rows{nullptr, rows, slots}.size())
                            : results + first_table);
  }
};

/// Adds up one term over the teams of one part, always in the same order.
struct AddLinearTeams {
  LinearPart const* parts;
  double const* work;
  Index per_team;
  int terms;  ///< of the largest part
  double* sums;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    LinearPart const& part = parts[i / terms];
    if (i % terms >= (part.tiles.end - part.tiles.first) * linear_terms) return;
    double const* const first = work + part.first_team * per_team + i % terms;
    constexpr int together = 8;  // loads that are under way at once
    double partial[together] = {};
    for (int team = 0; team < part.teams; team += together) {
      GRANARY_UNROLL
      for (int k = 0; k < together; ++k) partial[k] += team + k < part.teams ? first[(team + k) * per_team] : 0;
    }
    double total = 0;
    for (double const value : partial) total += value;
    sums[i] = total;
  }
};

}  // namespace granary::amplitude::detail
