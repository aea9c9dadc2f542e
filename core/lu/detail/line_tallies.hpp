// Sums and maxima along the rows or columns of a user's matrix, in one pass over it.
#pragma once

#include "core/lu/detail/scaled_tiles.hpp"

namespace granary::lu::detail {

/// What has been gathered along a row or a column.
struct LineTally {
  double sum = 0;
  double other = 0;  ///< a maximum, or a second sum
};

/// Each line is tallied in so many pieces, which take its entries in turn.
inline constexpr Index pieces_of_line = runtime::on_gpu ? 8 : 32;

/// Its rows and columns are those of the memory. An item is a stretch of tallies whose entries are neighbours there:
/// one piece of several rows, or several pieces of one column.
template <bool AlongRows, class Note>
struct TallyLines {
  static constexpr Index stretch = runtime::on_gpu ? 1 : AlongRows ? 1024 : pieces_of_line;
  ScaledTile entries;
  Index lines, length;
  Index first_along;  ///< where the tile begins in each line
  MatrixBlock<LineTally> tallies;
  Note note;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index neighbours() const { return AlongRows ? lines : pieces_of_line; }

  KOKKOS_INLINE_FUNCTION void operator()(Index item) const {
    Index const stretches = runtime::divide_up(neighbours(), Index{stretch});
    Index const first = item % stretches * stretch;
    Index const line = AlongRows ? first : item / stretches;
    Index const piece = AlongRows ? item / stretches : first;
    Index const count = stretch == 1 ? 1 : runtime::smaller(Index{stretch}, neighbours() - first);
    auto const tally = [&](Index k) -> LineTally& {
      return AlongRows ? tallies(line + k, piece) : tallies(line, piece + k);
    };
    double sums[stretch];
    double others[stretch];
    for (Index k = 0; k < count; ++k) {
      sums[k] = tally(k).sum;
      others[k] = tally(k).other;
    }
    for (Index along = piece; along < length; along += pieces_of_line) {
      Index const end = AlongRows || stretch == 1 ? count : runtime::smaller(count, length - along);
      for (Index k = 0; k < end; ++k) {
        LineTally own{sums[k], others[k]};
        Index const place = AlongRows ? along : along + k;
        note(own, entries, AlongRows ? line + k : place, AlongRows ? place : line, first_along + place);
        sums[k] = own.sum;
        others[k] = own.other;
      }
    }
    for (Index k = 0; k < count; ++k) tally(k) = {sums[k], others[k]};
  }

  void launch(Exec const& exec) const {
    Index const items = runtime::divide_up(neighbours(), Index{stretch}) * (AlongRows ? pieces_of_line : lines);
    Kokkos::parallel_for("granary::lu::tally", runtime::Range(exec, 0, items), *this);
  }
};

/// Over the pieces of a line.
struct JoinedPieces {
  double sum = 0, rounding_of_sum = 0, sum_of_others = 0, largest_other = 0;
};

/// What was lost in rounding a + b to `sum`.
KOKKOS_FORCEINLINE_FUNCTION double rounding_of(double sum, double a, double b) {
  double const taken = sum - a;
  return (a - (sum - taken)) + (b - taken);
}

struct JoinPieces {
  MatrixBlock<LineTally> tallies;
  JoinedPieces* lines;

  KOKKOS_INLINE_FUNCTION void operator()(Index line) const {
    JoinedPieces own;
    for (Index piece = 0; piece < pieces_of_line; ++piece) {
      LineTally const tally = tallies(line, piece);
      double const sum = own.sum + tally.sum;
      own = {sum, own.rounding_of_sum + rounding_of(sum, own.sum, tally.sum), own.sum_of_others + tally.other,
             runtime::larger(own.largest_other, tally.other)};
    }
    lines[line] = own;
  }
};

/// Over the pieces of each line, and over the ranks.
struct LineTotals {
  std::vector<long double> sums, sums_of_others;
  std::vector<double> largest_others;
};

/// Collective. Calls note(tally, tile, i, j, place in its line) on the device, for each entry with its line's tally.
template <bool AlongRows, class Note>
LineTotals tally_lines(System const& system, Powers const& powers, Note const& note) {
  Exec const exec;
  Index const n = system.n;
  auto const all = runtime::zeros<LineTally>(exec, "granary::lu::tallies", n * pieces_of_line);
  for_scaled_tiles(exec, system, powers, [&](Tile const& tile, ScaledTile const& entries, Index, Index) {
    Index const lines = AlongRows ? tile.rows : tile.columns;
    MatrixBlock<LineTally> const own{all.data() + (AlongRows ? tile.first_row : tile.first_column), lines,
                                     pieces_of_line, n};
    Index const length = AlongRows ? tile.columns : tile.rows;
    Index const first = AlongRows ? tile.first_column : tile.first_row;
    if (entries.is_transposed)
      return TallyLines<!AlongRows, Note>{entries, lines, length, first, own, note}.launch(exec);
    TallyLines<AlongRows, Note>{entries, lines, length, first, own, note}.launch(exec);
  });
  auto const joined = runtime::allocate<Vector<JoinedPieces>>("granary::lu::joined_tallies", n);
  Kokkos::parallel_for("granary::lu::join_tallies", runtime::Range(exec, 0, n),
                       JoinPieces{{all.data(), n, pieces_of_line, n}, joined.data()});
  LineTotals totals;
  for (auto const& line : runtime::to_host(exec, joined)) {
    totals.sums.push_back(static_cast<long double>(line.sum) + line.rounding_of_sum);
    totals.sums_of_others.push_back(line.sum_of_others);
    totals.largest_others.push_back(line.largest_other);
  }
  system.ranks.sum(totals.sums);
  system.ranks.sum(totals.sums_of_others);
  system.ranks.max(totals.largest_others);
  return totals;
}

}  // namespace granary::lu::detail
