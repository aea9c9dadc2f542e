// Dense LU with partial pivoting, for float and double.
#pragma once

#include <granary/views.hpp>

namespace granary::lu {

/// P A = L U.
template <class T>
struct Factors {
  Matrix<T> lu;      ///< U, and below it L without its unit diagonal
  Vector<int> rows;  ///< row i of P A is row rows(i) of A
};

/// Overwrites the square matrix `a`, which becomes the result's `lu`. If a column has no pivot, U has a 0 on its
/// diagonal and the factors mean nothing more.
template <class T>
Factors<T> factor(Exec const& exec, Matrix<T> const& a);

/// X with A X = B.
template <class T>
Matrix<T> solve(Exec const& exec, Factors<T> const& factors, Matrix<T const> const& b);

struct Determinant {
  int sign = 0;  ///< 0 if a pivot was 0 or not finite
  double log10_abs = 0;
};

template <class T>
Determinant determinant(Exec const& exec, Factors<T> const& factors);

}  // namespace granary::lu
