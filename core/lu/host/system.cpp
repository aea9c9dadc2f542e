#include "core/lu/host/system.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace granary::lu {
namespace {

/// Infinite if any value is NaN.
template <class Values>
long double largest_size(Values const& values) {
  long double largest = 0;
  for (auto const value : values) {
    if (std::isnan(value)) return std::numeric_limits<long double>::infinity();
    largest = std::max<long double>(largest, std::abs(value));
  }
  return largest;
}

/// Adds to sums[i] the sum over j of term(i, j), with both counted within the tile.
template <class Term>
void add_along_rows(Tile const& tile, long double* sums, Term const& term) {
  constexpr Index group = 8;  // columns per pass over the sums, whose loads and stores are slow
  for (Index first = 0; first < tile.columns; first += group)
    for (Index i = 0; i < tile.rows; ++i) {
      long double sum = sums[tile.first_row + i];
      for (Index j = first; j < std::min(first + group, tile.columns); ++j) sum += term(i, j);
      sums[tile.first_row + i] = sum;
    }
}

}  // namespace

std::span<double const> System::entries(Tile const& tile, std::vector<double>& room) const {
  if (!a.empty() && tile.rows == n) return std::span(a).subspan(tile.first_column * n, tile.columns * n);
  room.resize(tile.rows * tile.columns);
  if (read) {
    read(tile, room);
    return room;
  }
  if (fetched.empty()) fetched = on_device.at(runtime::Place::host);
  double const* const whole = a.empty() ? fetched.data() : a.data();
  for (Index j = 0, column = tile.first_column; j < tile.columns; ++j, ++column)
    for (Index i = 0, row = tile.first_row; i < tile.rows; ++i, ++row)
      room[i + j * tile.rows] = whole[is_row_major ? row * n + column : row + column * n];
  return room;
}

void System::for_tiles(std::function<void(Tile const&, Index, Index)> const& visit) const {
  auto const own = part.value_or(undivided(n));
  // A file may hold the matrix by rows or by columns, so its tiles are about square.
  Index const height = read ? 512 : n;
  Index const width = std::max<Index>(8, tile_entries / height / 8 * 8);
  ranks.together([&] {
    for_runs(own.rows, height, [&](Index local_row, Index first_row, Index rows) {
      for_runs(own.columns, width, [&](Index local_column, Index first_column, Index columns) {
        visit({first_row, rows, first_column, columns}, local_row, local_column);
      });
    });
  });
}

void System::for_entries(std::function<void(Tile const&, std::span<double const>)> const& visit) const {
  std::vector<double> room;
  for_tiles([&](Tile const& tile, Index, Index) { visit(tile, entries(tile, room)); });
}

std::vector<double> row_sums(System const& system) {
  std::vector<long double> sums(system.n);
  system.for_entries([&](Tile const& tile, std::span<double const> a) {
    add_along_rows(tile, sums.data(), [&](Index i, Index j) { return a[i + j * tile.rows]; });
  });
  system.ranks.sum(sums);
  return {sums.begin(), sums.end()};
}

double scaled_residual(long double residual, long double a, long double x, long double b, Index n,
                       runtime::Precision precision) {
  if (residual == 0) return 0;
  return static_cast<double>(residual / (unit_roundoff(precision) * static_cast<double>(n) * (a * x + b)));
}

double scaled_residual(System const& system, std::span<double const> x, runtime::Precision precision) {
  Index const n = system.n;
  Index const count = system.right_hand_sides();
  // A x, and then the sizes in each row.
  std::vector<long double> sums((count + 1) * n);
  system.for_entries([&](Tile const& tile, std::span<double const> a) {
    for (Index k = 0; k < count; ++k)
      add_along_rows(tile, &sums[k * n], [&](Index i, Index j) {
        return static_cast<long double>(a[i + j * tile.rows]) * x[k * n + tile.first_column + j];
      });
    add_along_rows(tile, &sums[count * n], [&](Index i, Index j) { return std::abs(a[i + j * tile.rows]); });
  });
  system.ranks.sum(sums);
  long double const norm = largest_size(std::span(sums).last(n));
  std::vector<double> each(count);
  for (Index k = 0; k < count; ++k) {
    auto const b = std::span(system.b).subspan(k * n, n);
    auto const residual = std::span(sums).subspan(k * n, n);
    for (Index i = 0; i < n; ++i) residual[i] -= b[i];
    each[k] =
        scaled_residual(largest_size(residual), norm, largest_size(x.subspan(k * n, n)), largest_size(b), n, precision);
  }
  return static_cast<double>(largest_size(each));
}

}  // namespace granary::lu
