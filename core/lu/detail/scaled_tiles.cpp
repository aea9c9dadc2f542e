#include "core/lu/detail/scaled_tiles.hpp"

#include <algorithm>

#include "core/lu/detail/line_tallies.hpp"

namespace granary::lu::detail {

using namespace runtime;

template <class T, bool IsTransposed>
struct StoreScaled {
  MatrixBlock<T> to;
  ScaledTile from;
  Index first_row, first_column;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j) const {
    to(i, j) =
        static_cast<T>(IsTransposed ? from(first_column + j, first_row + i) : from(first_row + i, first_column + j));
  }
};

struct TakeSize {
  MatrixBlock<double> entries;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j) const { entries(i, j) = ::fabs(entries(i, j)); }
};

struct AddProductAndSize {
  double const* x;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(LineTally& tally, ScaledTile const& a, Index i, Index j,
                                              Index column) const {
    double const product = a(i, j) * x[column];
    tally.sum += product;
    tally.other += ::fabs(product);
  }
};

namespace {

/// Null if the entries must be brought to the device.
double const* in_device_memory(System const& system) {
  if (system.part) return nullptr;
  if (!system.on_device.empty()) return system.on_device.data();
  return on_gpu || system.read ? nullptr : system.a.data();
}

/// From `first_column` of the tile on.
template <class T>
void store_scaled(Exec const& exec, MatrixBlock<T> to, ScaledTile const& from, Index first_column) {
  if (!from.is_transposed)
    return for_each_entry("granary::lu::scale", exec, to.rows, to.columns,
                          StoreScaled<T, false>{to, from, 0, first_column});
  // A CPU takes so few rows at a time that their cache lines last from one column to the next.
  Index const band = on_gpu ? to.rows : 256;
  for (Index first = 0; first < to.rows; first += band) {
    auto const rows = to.row_range(first, smaller(band, to.rows - first));
    for_each_entry("granary::lu::scale", exec, rows.rows, rows.columns,
                   StoreScaled<T, true>{rows, from, first, first_column});
  }
}

void upload_tile(Exec const& exec, System const& system, Powers const& powers, Tile const& tile, double* to) {
  Index const together = powers.order.empty() ? tile.columns : 1;
  std::vector<double> room;
  for (Index j = 0; j < tile.columns; j += together) {
    Tile const part{tile.first_row, tile.rows, powers.users_column(tile.first_column + j), together};
    upload<double>(exec, system.entries(part, room), to + j * tile.rows);
  }
}

/// One pass does it, where the library's products would take four.
Residual residual_of_one(Exec const& exec, System const& system, Powers const& powers, std::vector<double> const& b,
                         std::vector<double> const& x) {
  auto const unknowns = to_device(exec, "granary::lu::unknowns", x);
  auto const totals = tally_lines<true>(system, powers, AddProductAndSize{unknowns.data()});
  Residual residual{b, b};
  for (Index i = 0; i < system.n; ++i) {
    residual.values[i] = static_cast<double>(b[i] - totals.sums[i]);
    residual.sizes[i] = static_cast<double>(std::abs(b[i]) + totals.sums_of_others[i]);
  }
  return residual;
}

double largest_size_in(std::span<double const> values) {
  double largest = 0;
  for (double const value : values) note_error(largest, value);
  return largest;
}

}  // namespace

void for_scaled_tiles(Exec const& exec, System const& system, Powers const& powers,
                      std::function<void(Tile const&, ScaledTile const&, Index, Index)> const& visit) {
  Index const n = system.n;
  std::vector<int> exponents = powers.rows;
  for (Index j = 0; j < n; ++j) exponents.push_back(powers.columns[powers.users_column(j)]);
  auto const both = to_device(exec, "granary::lu::exponents", exponents);
  auto const scaled = [&](Tile const& tile, double const* entries) {
    return ScaledTile{{entries, tile.rows, tile.columns, tile.rows},
                      both.data() + tile.first_row,
                      both.data() + n + tile.first_column};
  };
  Vector<double> room;
  if (double const* const whole = in_device_memory(system); whole != nullptr && powers.order.empty()) {
    ScaledTile entries = scaled({0, n, 0, n}, whole);
    entries.is_transposed = system.is_row_major;
    if (entries.is_transposed) std::swap(entries.of_rows, entries.of_columns);
    visit({0, n, 0, n}, entries, 0, 0);
  } else {
    system.for_tiles([&](Tile const& tile, Index local_row, Index local_column) {
      if (Index const size = tile.rows * tile.columns; static_cast<Index>(room.size()) < size)
        room = allocate<Vector<double>>("granary::lu::tile", size);
      upload_tile(exec, system, powers, tile, room.data());
      visit(tile, scaled(tile, room.data()), local_row, local_column);
    });
  }
  exec.fence();
}

template <class T>
void load_scaled(Exec const& exec, System const& system, Powers const& powers, MatrixBlock<T> to) {
  for_scaled_tiles(exec, system, powers, [&](Tile const& tile, ScaledTile const& entries, Index row, Index column) {
    store_scaled(exec, to.part(row, column, tile.rows, tile.columns), entries, 0);
  });
}

template void load_scaled(Exec const&, System const&, Powers const&, MatrixBlock<float>);
template void load_scaled(Exec const&, System const&, Powers const&, MatrixBlock<double>);

Residual residual_of(Exec const& exec, System const& system, Powers const& powers, std::vector<double> const& b,
                     std::vector<double> const& x) {
  Index const n = system.n;
  if (std::ssize(x) == n) return residual_of_one(exec, system, powers, b, x);
  auto const block = [&](Vector<double> const& values) {
    return MatrixBlock<double>{values.data(), n, static_cast<Index>(values.size()) / n, n};
  };
  auto const each = [&](std::vector<double> values, double sign) {
    for (double& value : values) value = sign * std::abs(value);
    return values;
  };
  auto const unknowns = to_device(exec, "granary::lu::unknowns", x);
  auto const minus_unknown_sizes = to_device(exec, "granary::lu::unknown_sizes", each(x, -1));
  auto const own_b = system.ranks.is_root() ? b : std::vector<double>(b.size());
  auto const rest = to_device(exec, "granary::lu::residual", own_b);
  auto const sizes = to_device(exec, "granary::lu::term_sizes", each(own_b, 1));
  Vector<double> room;
  for_scaled_tiles(exec, system, powers, [&](Tile const& tile, ScaledTile const& scaled, Index, Index) {
    // Slabs that stay in the cache, unless there are so many unknowns that the products want wider ones.
    Index const in_cache = (on_gpu ? 16 : 1) * tile_entries / tile.rows;
    Index const width = smaller(tile.columns, larger(in_cache, std::clamp<Index>(block(rest).columns, 8, 256)));
    if (static_cast<Index>(room.size()) < tile.rows * width)
      room = allocate<Vector<double>>("granary::lu::slab", tile.rows * width);
    for (Index first = 0; first < tile.columns; first += width) {
      MatrixBlock<double> const slab{room.data(), tile.rows, smaller(width, tile.columns - first), tile.rows};
      auto const subtract = [&](Vector<double> const& factor, Vector<double> const& from) {
        subtract_product(exec, slab, block(factor).row_range(tile.first_column + first, slab.columns),
                         block(from).row_range(tile.first_row, tile.rows));
      };
      store_scaled(exec, slab, scaled, first);
      subtract(unknowns, rest);
      for_each_entry("granary::lu::sizes", exec, slab.rows, slab.columns, TakeSize{slab});
      subtract(minus_unknown_sizes, sizes);
    }
  });
  Residual residual{to_host(exec, rest), to_host(exec, sizes)};
  system.ranks.sum(residual.values);
  system.ranks.sum(residual.sizes);
  return residual;
}

double scaled_residual_on_device(Exec const& exec, Scaling const& scaling, std::span<double const> x,
                                 Precision precision) {
  System const& system = scaling.system();
  Index const n = system.n;
  Index const count = system.right_hand_sides();
  // The measure is the same with one power of two taken out of the whole matrix, and another out of a solution.
  int const of_matrix = std::ilogb(scaling.users_norm());
  std::vector<double> b(count * n);
  std::vector<double> unknowns(count * n);
  for (Index k = 0; k < count; ++k) {
    int of_solution = 0;
    std::frexp(largest_size_in(x.subspan(k * n, n)), &of_solution);
    for (Index i = k * n; i < (k + 1) * n; ++i) {
      unknowns[i] = times_power_of_two(x[i], -of_solution);
      b[i] = times_power_of_two(system.b[i], -of_matrix - of_solution);
    }
  }
  Powers const powers{std::vector(n, of_matrix), std::vector(n, 0)};
  auto const residual = residual_of(exec, system, powers, b, unknowns);
  auto const largest = [&](std::vector<double> const& values, Index k) {
    return largest_size_in(std::span(values).subspan(k * n, n));
  };
  double const norm = largest(residual_of(exec, system, powers, std::vector(n, 0.0), std::vector(n, 1.0)).sizes, 0);
  double worst = 0;
  for (Index k = 0; k < count; ++k)
    note_error(worst,
               scaled_residual(largest(residual.values, k), norm, largest(unknowns, k), largest(b, k), n, precision));
  return worst;
}

}  // namespace granary::lu::detail
