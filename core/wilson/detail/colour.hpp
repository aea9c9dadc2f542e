// The algebra of 3 x 3 colour matrices, for making and smearing links.
#pragma once

#include "core/wilson/detail/plain.hpp"
#include "core/wilson/host/third_row.hpp"

namespace granary::wilson {

struct ColourMatrix {
  Complex at[9];  ///< by rows

  KOKKOS_INLINE_FUNCTION static ColourMatrix identity() {
    ColourMatrix one;
    for (int k = 0; k < 9; k += 4) one.at[k] = 1;
    return one;
  }
  KOKKOS_INLINE_FUNCTION static ColourMatrix from(Complex const* numbers) {
    ColourMatrix matrix;
    for (int k = 0; k < 9; ++k) matrix.at[k] = numbers[k];
    return matrix;
  }
  KOKKOS_INLINE_FUNCTION void store(Complex* numbers) const {
    for (int k = 0; k < 9; ++k) numbers[k] = at[k];
  }
  KOKKOS_INLINE_FUNCTION void add(double factor, ColourMatrix const& other) {
    for (int k = 0; k < 9; ++k) at[k] += factor * other.at[k];
  }
};

KOKKOS_INLINE_FUNCTION ColourMatrix operator*(ColourMatrix const& a, ColourMatrix const& b) {
  ColourMatrix product;
  for (int k = 0; k < 9; ++k) product.at[k] = row_times(a.at, k / 3, false, b.at + k % 3, 3);
  return product;
}

KOKKOS_INLINE_FUNCTION ColourMatrix scaled(double factor, ColourMatrix const& a) {
  ColourMatrix result;
  result.add(factor, a);
  return result;
}

KOKKOS_INLINE_FUNCTION ColourMatrix adjoint(ColourMatrix const& a) {
  ColourMatrix result;
  for (int k = 0; k < 9; ++k) result.at[k] = entry(a.at, k / 3, k % 3, true);
  return result;
}

/// Re tr(a b^+)
KOKKOS_INLINE_FUNCTION double overlap(ColourMatrix const& a, ColourMatrix const& b) {
  double sum = 0;
  for (int k = 0; k < 9; ++k) sum += a.at[k].real() * b.at[k].real() + a.at[k].imag() * b.at[k].imag();
  return sum;
}

/// (a - a^+) / 2
KOKKOS_INLINE_FUNCTION ColourMatrix antihermitian_part(ColourMatrix const& a) {
  ColourMatrix part = scaled(0.5, a);
  part.add(-0.5, adjoint(a));
  return part;
}

KOKKOS_INLINE_FUNCTION ColourMatrix traceless_part(ColourMatrix a) {
  Complex const mean = (a.at[0] + a.at[4] + a.at[8]) / 3.0;
  for (int k = 0; k < 9; k += 4) a.at[k] -= mean;
  return a;
}

/// The series of exp(a), up to the twelfth power.
KOKKOS_INLINE_FUNCTION ColourMatrix exponential_series(ColourMatrix const& a) {
  ColourMatrix sum = ColourMatrix::identity();
  GRANARY_KEEP_ROLLED
  for (int power = 12; power > 0; --power) {
    ColourMatrix const rest = a * sum;
    sum = ColourMatrix::identity();
    sum.add(1.0 / power, rest);
  }
  return sum;
}

/// To the rounding of f64: the series of a small part of `a`, squared as often as that part was halved.
KOKKOS_INLINE_FUNCTION ColourMatrix exponential(ColourMatrix a) {
  int halvings = 0;
  for (; overlap(a, a) > 0.1 && halvings < 60; ++halvings) a = scaled(0.5, a);
  ColourMatrix result = exponential_series(a);
  for (; halvings > 0; --halvings) result = result * result;
  return result;
}

/// In SU(3), by Gram and Schmidt's method on the first two rows.
KOKKOS_INLINE_FUNCTION ColourMatrix with_orthonormal_rows(ColourMatrix a) {
  Complex* const u = a.at;
  auto const normalize = [](Complex* row) {
    double const scale = 1 / ::sqrt(norm(row[0]) + norm(row[1]) + norm(row[2]));
    for (int k = 0; k < 3; ++k) row[k] *= scale;
  };
  normalize(u);
  // The second round removes what rounding left of the first row.
  for (int round = 0; round < 2; ++round) {
    Complex shared = 0;
    for (int k = 0; k < 3; ++k) shared += Kokkos::conj(u[k]) * u[3 + k];
    for (int k = 0; k < 3; ++k) u[3 + k] -= shared * u[k];
  }
  normalize(u + 3);
  for (int k = 0; k < 3; ++k) u[6 + k] = third_row(u, k);
  return a;
}

/// The same on the columns, as Chroma does it.
KOKKOS_INLINE_FUNCTION ColourMatrix reunitarized(ColourMatrix const& a) {
  return adjoint(with_orthonormal_rows(adjoint(a)));
}

/// One of the three SU(2) subgroups, which mix the colours (0, 1), (1, 2) and (0, 2).
struct Subgroup {
  int first, second;

  KOKKOS_INLINE_FUNCTION explicit Subgroup(int number) : first(number % 2), second(number == 0 ? 1 : 2) {}

  /// Has the block [[a, b], [-conj(b), conj(a)]].
  [[nodiscard]] KOKKOS_INLINE_FUNCTION ColourMatrix element(Complex const& a, Complex const& b) const {
    ColourMatrix matrix = ColourMatrix::identity();
    matrix.at[4 * first] = a;
    matrix.at[3 * first + second] = b;
    matrix.at[3 * second + first] = -Kokkos::conj(b);
    matrix.at[4 * second] = Kokkos::conj(a);
    return matrix;
  }
};

}  // namespace granary::wilson
