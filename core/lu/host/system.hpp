// A user's linear system, and the check of its solution in extended precision.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/lu/host/division.hpp"
#include "core/runtime/host/context.hpp"
#include "core/runtime/host/shared_array.hpp"

namespace granary::lu {

/// Some rows of some columns.
struct Tile {
  Index first_row, rows, first_column, columns;
};

/// A matrix is handled in tiles of about so many entries.
inline constexpr Index tile_entries = Index{1} << 18;

/// Every rank has all of b and of any other vector. Whatever goes through the matrix is collective.
struct System {
  Index n = 0;
  std::vector<double> a;  ///< column-major; empty if the matrix stays in its file, or on the device
  std::vector<double> b;  ///< column-major, n x k
  bool b_is_made_up = false;
  /// Instead of `a`: reads a tile, column-major. It may be asked for the same one many times.
  std::function<void(Tile const&, std::span<double>)> read = {};
  /// Those that share the matrix, and what this one takes; without a part, all of it.
  runtime::Ranks ranks = runtime::Ranks();
  std::optional<BlockCyclic> part = {};
  /// Instead of `a`. It goes to the host only if its `entries` are asked for.
  runtime::SharedArray on_device = {};
  bool is_row_major = false;  ///< of `on_device`
  mutable runtime::SharedArray fetched = {};

  [[nodiscard]] Index right_hand_sides() const { return std::ssize(b) / n; }
  /// Column-major. They are put into `room` unless they lie so in `a`.
  [[nodiscard]] std::span<double const> entries(Tile const& tile, std::vector<double>& room) const;
  /// Calls `visit` for each of this rank's tiles, with its place in the rank's part. `visit` must not communicate.
  void for_tiles(std::function<void(Tile const& tile, Index local_row, Index local_column)> const& visit) const;
  /// The same, with the entries.
  void for_entries(std::function<void(Tile const& tile, std::span<double const> entries)> const& visit) const;
};

/// The right-hand side for a matrix that comes without one: A times a vector of ones.
std::vector<double> row_sums(System const& system);

/// From this relative error on, no digit of a solution is certain.
inline constexpr double no_digit = 0.1;

inline double unit_roundoff(runtime::Precision precision) {
  return precision == runtime::Precision::f32 ? 0x1p-24 : 0x1p-53;
}

/// HPL's measure, |A x - b| / (u n (|A| |x| + |b|)) in the infinity norm with u the unit roundoff, must be below this.
inline constexpr double residual_limit = 16;
double scaled_residual(long double residual, long double a, long double x, long double b, Index n,
                       runtime::Precision precision);
/// The worst over the right-hand sides.
double scaled_residual(System const& system, std::span<double const> x, runtime::Precision precision);

}  // namespace granary::lu
