// Dense LU with partial pivoting, for float and double.
#pragma once

#include <granary/views.hpp>
#include <memory>
#include <optional>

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
Matrix<T> solve(Exec const& exec, Factors<T> const& factors, InputMatrix<T> const& b);

struct Determinant {
  int sign = 0;  ///< 0 if a pivot was 0 or not finite
  double log10_abs = 0;
};

template <class T>
Determinant determinant(Exec const& exec, Factors<T> const& factors);

struct MixedSolution {
  Matrix<double> x;
  /// The most that a column took. Nothing if refinement stalled, so that f64 factors gave the solution.
  std::optional<int> refinement_iterations;
};

/// Factors in low precision, on tensor cores if there are any, and refines each solution to the accuracy of f64. If the
/// matrix is too ill-conditioned for that, it is factored again in f64. It must be destroyed before Kokkos is
/// finalized.
class MixedFactors {
 public:
  /// Keeps a copy of the square matrix `a` and its factors, which take 12 bytes for each entry; 20 with f64 factors.
  MixedFactors(Exec const& exec, Matrix<double const> const& a);
  ~MixedFactors();
  MixedFactors(MixedFactors&&) noexcept;
  MixedFactors& operator=(MixedFactors&&) noexcept;

  /// X with A X = B. Waits for the device. Throws InputError if a column has no pivot even in f64.
  MixedSolution solve(Matrix<double const> const& b);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace granary::lu
