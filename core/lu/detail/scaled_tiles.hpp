// A user's matrix on the device, a tile at a time and scaled as it is read. So neither side needs a second matrix.
#pragma once

#include "core/lu/detail/accuracy.hpp"
#include "core/lu/detail/entries.hpp"

namespace granary::lu::detail {

/// For exponents from -1022 to 1022.
KOKKOS_FORCEINLINE_FUNCTION double power_of_two(int exponent) {
  return runtime::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

/// For any exponent up to 3000. ldexp is a library call, too slow for every entry of a large matrix; this vectorises.
/// The part beyond 1022 comes first, so that a subnormal result is rounded only once.
KOKKOS_FORCEINLINE_FUNCTION double times_power_of_two(double value, int exponent) {
  auto const moderate = [](int part) { return runtime::larger(-1022, runtime::smaller(part, 1022)); };
  int const last = moderate(exponent);
  int const middle = moderate(exponent - last);
  return value * power_of_two(moderate(exponent - last - middle)) * power_of_two(middle) * power_of_two(last);
}

/// Its indices are those of the memory, whose first runs fastest.
struct ScaledTile {
  MatrixBlock<double const> users;
  int const* of_rows;
  int const* of_columns;
  bool is_transposed = false;  ///< so the first index is that of the matrix's column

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
