// The part of M that stays on its site, as the solver keeps it: the diagonal and the clover term, divided by the
// diagonal. It does not mix the upper spins with the lower, so it is two Hermitian blocks of 6 x 6.
#pragma once

#include "core/wilson/detail/checkerboard.hpp"
#include "core/wilson/detail/gauge.hpp"
#include "core/wilson/detail/surroundings.hpp"

namespace granary::wilson {

inline constexpr int block_rows = 6;
/// The diagonal, and then the complex entries below it, by rows.
inline constexpr int block_reals = block_rows * block_rows;

/// Of the real part of an entry below the diagonal.
KOKKOS_FORCEINLINE_FUNCTION constexpr int block_index(int row, int column) {
  return block_rows + row * (row - 1) + 2 * column;
}

/// The layer is 2 x parity, plus 1 for the lower spins.
template <class T>
using CloverBlocks = Board<T, block_reals>;

/// Multiplies a spinor by a site's blocks. `block_of(0 or 1)` loads one.
template <class V, class Load>
KOKKOS_FORCEINLINE_FUNCTION void multiply_by_blocks(V (&psi)[spinor_reals], Load const& block_of) {
  GRANARY_UNROLL
  for (int lower = 0; lower < 2; ++lower) {
    auto const block = block_of(lower);
    V* const re = psi + block_rows * lower;
    V* const im = re + spinor_width;
    V in_re[block_rows];
    V in_im[block_rows];
    GRANARY_UNROLL
    for (int row = 0; row < block_rows; ++row) {
      in_re[row] = re[row];
      in_im[row] = im[row];
      re[row] *= block[row];
      im[row] *= block[row];
      GRANARY_UNROLL
      for (int column = 0; column < row; ++column) {
        V const a = block[block_index(row, column)];
        V const b = block[block_index(row, column) + 1];
        re[row] = re[row] + a * in_re[column] - b * in_im[column];
        im[row] = im[row] + a * in_im[column] + b * in_re[column];
        re[column] = re[column] + a * in_re[row] + b * in_im[row];
        im[column] = im[column] + a * in_im[row] - b * in_re[row];
      }
    }
  }
}

/// Owns the blocks, if the action has a clover term.
template <class T>
class Clover {
 public:
  /// Collective. The Schur complement needs the even sites' blocks inverted, and M itself does not.
  Clover(Gauge const& gauge, Hops const& hops, bool invert_even);

  /// Without data, if there is no clover term.
  [[nodiscard]] CloverBlocks<T> blocks() const {
    return store_ ? store_->template board<block_reals>() : CloverBlocks<T>();
  }

 private:
  std::optional<Store<T>> store_;
};

/// Of a Clover in f64 and one in f32, of the field strength that a Verifier keeps, and of the links that they are built
/// from.
inline double clover_bytes(Sites const& sites) {
  return 4.0 * block_reals *
             static_cast<double>(8 * layer_size_of<double>(sites, 1) + 4 * layer_size_of<float>(sites, 1)) +
         9.0 * planes * sizeof(Complex) * sites.count + surrounded_bytes(sites);
}

}  // namespace granary::wilson
