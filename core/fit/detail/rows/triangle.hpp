// The small dense matrices of a fit that one thread holds.
#pragma once

#include <cmath>

#include "core/runtime/device/backend.hpp"

namespace granary::fit::detail {

inline constexpr int most_free = 12;

/// Sets of parameters have a bit for each.
KOKKOS_FORCEINLINE_FUNCTION bool has_bit(unsigned bits, int i) {
  return (bits >> i & 1U) != 0;
}

/// The lower triangle of a symmetric matrix, row by row.
struct Triangle {
  double entry[most_free * (most_free + 1) / 2];

  KOKKOS_FORCEINLINE_FUNCTION double& operator()(int i, int j) { return entry[i * (i + 1) / 2 + j]; }
  KOKKOS_FORCEINLINE_FUNCTION double operator()(int i, int j) const { return entry[i * (i + 1) / 2 + j]; }

  /// Becomes the Cholesky factor of `matrix` plus `diagonal`, if each pivot is over `least_pivot` of its diagonal
  /// entry. The rows of `held` parameters count as the unit matrix's.
  KOKKOS_INLINE_FUNCTION bool factor(Triangle const& matrix, double const* diagonal, unsigned held, int n,
                                     double least_pivot) {
    auto& lower = *this;
    for (int i = 0; i < n; ++i)
      for (int j = 0; j <= i; ++j) {
        bool const is_held = has_bit(held, i) || has_bit(held, j);
        double const given = is_held ? (i == j ? 1 : 0) : matrix(i, j) + (i == j ? diagonal[i] : 0);
        double rest = given;
        for (int k = 0; k < j; ++k) rest -= lower(i, k) * lower(j, k);
        if (i == j && !(rest > least_pivot * ::fabs(given))) return false;
        lower(i, j) = i == j ? 1 / ::sqrt(rest) : rest * lower(j, j);  // the diagonal is kept inverted
      }
    return true;
  }

  KOKKOS_INLINE_FUNCTION void solve(double* x, int n) const {
    auto const& lower = *this;
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < i; ++k) x[i] -= lower(i, k) * x[k];
      x[i] *= lower(i, i);
    }
    for (int i = n - 1; i >= 0; --i) {
      for (int k = i + 1; k < n; ++k) x[i] -= lower(k, i) * x[k];
      x[i] *= lower(i, i);
    }
  }
};

}  // namespace granary::fit::detail
