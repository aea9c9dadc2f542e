// A user's matrix on the device, a tile at a time and scaled as it is read. So neither side needs a second matrix.
#pragma once

#include "core/lu/detail/accuracy.hpp"
#include "core/lu/detail/entries.hpp"

namespace granary::lu::detail {

/// ldexp is a library call, too slow for every entry of a large matrix.
KOKKOS_FORCEINLINE_FUNCTION double times_power_of_two(double value, int exponent) {
  if (exponent > 1022 || exponent < -1022) return ::ldexp(value, exponent);
  return value * runtime::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

struct ScaledTile {
  MatrixBlock<double const> users;
  int const* of_rows;
  int const* of_columns;

  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index i, Index j) const {
    return times_power_of_two(users(i, j), -of_rows[i] - of_columns[j]);
  }
};

/// Calls visit(tile, its entries, local row, local column) for this rank's tiles. A matrix that the device can read
/// where it lies is one tile.
void for_scaled_tiles(Exec const& exec, System const& system, Powers const& powers,
                      std::function<void(Tile const&, ScaledTile const&, Index, Index)> const& visit);

/// Into this rank's part.
template <class T>
void load_scaled(Exec const& exec, System const& system, Powers const& powers, MatrixBlock<T> to);

/// Collective.
Residual residual_of(Exec const& exec, System const& system, Powers const& powers, std::vector<double> const& b,
                     std::vector<double> const& x);

/// As lu::scaled_residual, for a matrix that is to stay on the device. The products are those of f64, whose rounding
/// adds less than 1.
double scaled_residual_on_device(Exec const& exec, Scaling const& scaling, std::span<double const> x,
                                 runtime::Precision precision);

}  // namespace granary::lu::detail
