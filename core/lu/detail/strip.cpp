// Each team keeps its share of the strip's rows in scratch. For each column, every team posts its best row in a mailbox
// and reads the others' offers, so all agree on the pivot without a new launch or a visit to the host. That needs all
// teams to run at the same time, which a roll call makes sure of. If they do not, one team takes all rows, and finds
// the same factors more slowly.
//
// Rows do not move. A pivot row is set aside and zeroed in place, so that later columns neither change nor choose it.
#include "core/lu/detail/strip.hpp"

#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/simd.hpp"
#include "core/runtime/device/teams.hpp"

namespace granary::lu::detail {

using namespace runtime;

inline constexpr int strip_threads = on_gpu ? 256 : 1;

/// A candidate pivot as one integer: the leading 40 bits of its size, then its row, inverted so that the upper row wins
/// a tie. The pivot is therefore the largest entry to within 2e-9. 0 means no candidate.
struct Offer {
  static constexpr Word row_mask = (Word{1} << 23) - 1;

  static KOKKOS_FORCEINLINE_FUNCTION Word of(double size, int row) {
    return size > 0 ? (bit_cast<Word>(size) & ~row_mask) | (row_mask - row) : 0;
  }
  static KOKKOS_FORCEINLINE_FUNCTION int row(Word offer) { return static_cast<int>(row_mask - (offer & row_mask)); }
};

/// Each word of a letter carries half of the payload and the number of the column. A reader that sees the right number
/// has the right payload, so no memory fence is needed. A team is at most one column ahead of any other, so two letters
/// per slot suffice.
struct Mailbox {
  static constexpr int slots = widest_strip + 1;  // a team's offer, then its row
  static constexpr Index words_per_team = Index{2} * 2 * slots;
  Word* words;
  int teams;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* letter(std::uint32_t column, int team, int slot) const {
    // The offers of all teams lie together, since everybody reads them all.
    int const place = slot == 0 ? team : teams + team * widest_strip + slot - 1;
    return words + 2 * (static_cast<Index>(column % 2) * teams * slots + place);
  }
  KOKKOS_FORCEINLINE_FUNCTION void post(std::uint32_t column, int team, int slot, Word payload) const {
    Word* const to = letter(column, team, slot);
    store_shared(to, payload << 32 | column);
    store_shared(to + 1, payload >> 32 << 32 | column);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word await(std::uint32_t column, int team, int slot) const {
    Word const* const from = letter(column, team, slot);
    for (int polls = 0;; ++polls) {
      Word const low = load_shared(from);
      Word const high = load_shared(from + 1);
      if (static_cast<std::uint32_t>(low) == column && static_cast<std::uint32_t>(high) == column)
        return high >> 32 << 32 | low >> 32;
      pause_after(polls);
    }
  }
};

template <class T, bool InScratch>
struct StripKernel {
  using V = Simd<T>;
  MatrixBlock<T> strip;
  int* origin;
  T* spill;
  Mailbox mailbox;
  RollCall roll_call;
  int share;  ///< rows per team, in whole vectors
  std::uint32_t first_column;

  /// The pivot rows and their numbers, and perhaps the team's rows.
  static Index scratch_size(Index share, Index width) {
    return scratch_bytes<T>(width * width) + scratch_bytes<int>(width) +
           (InScratch ? scratch_bytes<T>(share * width) : 0);
  }

  template <class Member>
  static KOKKOS_FORCEINLINE_FUNCTION Word best_in(Member const& team, Word offer) {
    if constexpr (on_gpu) team.team_reduce(Kokkos::Max<Word>(offer));
    return offer;
  }

  /// Eliminates column j, if j >= 0, from this thread's rows, and returns the best of them for column j + 1.
  KOKKOS_FORCEINLINE_FUNCTION Word eliminate(T* work, T const* pivot_row, int j, int first_row, int own, int step,
                                             int rows) const {
    int const width = static_cast<int>(strip.columns);
    T const pivot = j >= 0 && pivot_row[j] != 0 ? pivot_row[j] : T{1};
    V largest{};
    V where{};
    for (int row = own; row < rows; row += step) {
      T* const entries = work + row;
      if (j >= 0) {
        V const multiplier = load(entries + j * share) / pivot;
        store(entries + j * share, multiplier);
        int column = j + 1;
        for (; column + 4 <= width; column += 4) {  // loads first: the compiler cannot know that the stores miss them
          V value[4];
          GRANARY_UNROLL
          for (int k = 0; k < 4; ++k)
            value[k] = load(entries + (column + k) * share) - multiplier * pivot_row[column + k];
          GRANARY_UNROLL
          for (int k = 0; k < 4; ++k) store(entries + (column + k) * share, value[k]);
        }
        for (; column < width; ++column)
          store(entries + column * share, load(entries + column * share) - multiplier * pivot_row[column]);
      }
      if (j + 1 == width) continue;
      V const size = magnitude(load(entries + (j + 1) * share));
      where = size > largest ? splat(static_cast<T>(row)) : where;
      largest = size > largest ? size : largest;
    }
    Word offer = 0;
    for (int l = 0; l < lanes<T>; ++l)
      offer = larger(offer, Offer::of(lane(largest, l), first_row + static_cast<int>(lane(where, l)) + l));
    return offer;
  }

  static KOKKOS_FORCEINLINE_FUNCTION int slot_of(int row, int const* chosen, int count) {
    int slot = -1;
    for (int j = 0; j < count; ++j) slot = chosen[j] == row ? j : slot;
    return slot;
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    int const width = static_cast<int>(strip.columns);
    int const me = team.league_rank();
    T* const pivot_rows = scratch<T>(team, width * width);
    int* const chosen = scratch<int>(team, width);
    T* const in_scratch = InScratch ? scratch<T>(team, share * width) : nullptr;

    // Reading the rows hides the time of the roll call. But the spill may be wanted by a team that works alone.
    bool const calls_roll = mailbox.teams > 1 && team.team_rank() == 0;
    Word const ticket = calls_roll ? roll_call.arrive() : 0;
    if (InScratch) read_rows(team, me, in_scratch);
    Word verdict = RollCall::work_together;
    if (mailbox.teams > 1) verdict = best_in(team, calls_roll ? roll_call.verdict(ticket) : Word{0});
    if (verdict == RollCall::leave) return;
    if (InScratch && verdict == RollCall::work_together) return factor_rows(team, me, in_scratch, pivot_rows, chosen);

    StripKernel spilled = *this;
    int place = me;
    if (verdict == RollCall::work_alone) {
      spilled.share = share * mailbox.teams;
      spilled.mailbox.teams = 1;
      place = 0;
    }
    T* const work = spill + Index{place} * share * width;
    spilled.read_rows(team, place, work);
    spilled.factor_rows(team, place, work, pivot_rows, chosen);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int rows_of(int team) const {
    return smaller(share, static_cast<int>(strip.rows) - team * share);
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void read_rows(Member const& team, int me, T* work) const {
    int const first_row = me * share;
    int const rows = rows_of(me);
    for_entries(team, round_up(rows, lanes<T>), static_cast<int>(strip.columns), [&](int row, int column) {
      work[row + column * share] = row < rows ? strip(first_row + row, column) : T{0};
    });
  }

  /// Factors the rows in `work`, together with the other teams, and writes them back.
  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void factor_rows(Member const& team, int me, T* work, T* pivot_rows, int* chosen) const {
    int const width = static_cast<int>(strip.columns);
    int const first_row = me * share;
    int const rows = rows_of(me);
    auto const is_mine = [&](int row) { return row >= first_row && row < first_row + rows; };
    synchronize(team);

    for (int j = 0;; ++j) {
      Word offer = eliminate(work, pivot_rows + larger(j - 1, 0) * width, j - 1, first_row, team.team_rank() * lanes<T>,
                             team.team_size() * lanes<T>, rows);
      if (j == width) break;
      std::uint32_t const column = first_column + j;
      offer = best_in(team, offer);
      synchronize(team);
      if (team.team_rank() == team.team_size() - 1) mailbox.post(column, me, 0, offer);
      if (offer != 0)
        for_items(team, width, [&](int c) {
          mailbox.post(column, me, 1 + c, bit_cast<Word>(double{work[Offer::row(offer) - first_row + c * share]}));
        });

      Word winner = 0;
      for_items(team, mailbox.teams, [&](int other) { winner = larger(winner, mailbox.await(column, other, 0)); });
      winner = best_in(team, winner);
      int row = winner != 0 ? Offer::row(winner) : 0;
      while (winner == 0 && slot_of(row, chosen, j) >= 0) ++row;  // singular: any unused row will do
      for_items(team, width, [&](int c) {
        pivot_rows[j * width + c] =
            winner != 0 ? static_cast<T>(bit_cast<double>(mailbox.await(column, row / share, 1 + c))) : T{0};
        if (is_mine(row)) work[row - first_row + c * share] = 0;
        if (c == 0) chosen[j] = row;
      });
      synchronize(team);
    }

    synchronize(team);
    for_entries(team, width, width, [&](int c, int j) {
      if (is_mine(chosen[j])) work[chosen[j] - first_row + c * share] = pivot_rows[j * width + c];
    });
    synchronize(team);
    for_entries(team, rows, width,
                [&](int row, int column) { strip(first_row + row, column) = work[row + column * share]; });

    if (me != 0) return;
    for_items(team, width, [&](int j) {
      origin[j] = chosen[j];
      if (chosen[j] < width) return;
      // The row that makes way is the one in slot j, unless that is a pivot too; then it is the one in that pivot's
      // slot.
      int displaced = j;
      for (int slot = j; slot >= 0; slot = slot_of(displaced, chosen, width)) displaced = slot;
      origin[chosen[j]] = displaced;
    });
  }

  /// Calls visit(row, column), with neighbouring threads on neighbouring rows.
  template <class Member, class Visit>
  static KOKKOS_FORCEINLINE_FUNCTION void for_entries(Member const& team, int rows, int columns, Visit const& visit) {
    if constexpr (on_gpu) {
      for_items(team, rows * columns, [&](int i) { visit(i % rows, i / rows); });
    } else {
      for (int column = 0; column < columns; ++column)
        for (int row = 0; row < rows; ++row) visit(row, column);
    }
  }
};

namespace {

/// More teams share the work but lengthen the exchange, so each gets at least this many rows.
Index share_of(Index rows, int most_teams) {
  return round_up(larger<Index>(divide_up(rows, most_teams), on_gpu ? 128 : 1024), on_gpu ? 8 : 16);
}

constexpr int narrowest_strip = 8;

}  // namespace

template <class T>
Strips<T>::Strips(Exec const& exec, Index n, int most_teams)
    : exec_(exec),
      most_teams_(most_teams),
      mailbox_(allocate<Vector<Word>>("granary::lu::mailbox", most_teams * Mailbox::words_per_team)),
      roll_calls_(allocate<Vector<Word>>("granary::lu::roll_calls", n)),
      spill_(allocate<Vector<T>>("granary::lu::spill", (n + share_of(n, most_teams)) * widest_strip)) {}

template <class T>
bool Strips<T>::fits_scratch(Index rows, Index width) const {
  return StripKernel<T, true>::scratch_size(share_of(rows, most_teams_), width) <= limits().scratch;
}

template <class T>
int Strips<T>::width_for(Index rows) const {
  int width = widest_strip;
  while (width > narrowest_strip && !fits_scratch(rows, width)) width /= 2;
  return width;
}

template <class T>
void Strips<T>::restart() {
  Kokkos::deep_copy(exec_, mailbox_, Word{0});
  Kokkos::deep_copy(exec_, roll_calls_, Word{0});
  columns_done_ = 0;
}

template <class T>
void Strips<T>::factor(MatrixBlock<T> strip, int* origin) {
  auto const share = static_cast<int>(share_of(strip.rows, most_teams_));
  auto const teams = static_cast<int>(divide_up(strip.rows, share));
  RollCall const roll_call{roll_calls_.data() + columns_done_, static_cast<Word>(teams)};
  auto const launch = [&](auto kernel) {
    kernel = {strip, origin, spill_.data(), {mailbox_.data(), teams}, roll_call, share, columns_done_ + 1};
    int const threads = smaller(smaller(strip_threads, limits().team_size), share <= 128 ? 128 : 256);
    BoundedTeams<strip_threads> policy(exec_, teams, threads);
    policy.set_scratch_size(fast_scratch, Kokkos::PerTeam(kernel.scratch_size(share, strip.columns)));
    Kokkos::parallel_for("granary::lu::strip", as_kernel_argument(policy.set_chunk_size(1)), kernel);
  };
  if (fits_scratch(strip.rows, strip.columns)) {
    launch(StripKernel<T, true>());
  } else {
    launch(StripKernel<T, false>());
  }
  columns_done_ += strip.columns;
}

template class Strips<float>;
template class Strips<double>;

}  // namespace granary::lu::detail
