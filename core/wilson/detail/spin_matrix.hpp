// Matrices in spin, on the host, from which the kernels' tables are made.
#pragma once

#include <array>
#include <complex>

namespace granary::wilson {

struct SpinMatrix {
  using Entry = std::complex<double>;
  std::array<std::array<Entry, 4>, 4> at{};

  /// g0^a g1^b g2^c g3^d in the DeGrand-Rossi basis, where number = a + 2b + 4c + 8d.
  static SpinMatrix gamma(int number) {
    Entry const i(0, 1);
    // Each row of g_mu has one entry.
    Entry const entries[4][4] = {{i, i, -i, -i}, {-1, 1, 1, -1}, {i, -i, -i, i}, {1, 1, 1, 1}};
    SpinMatrix product;
    for (int row = 0; row < 4; ++row) {
      Entry value = 1;
      int column = row;
      for (int mu = 0; mu < 4; ++mu) {
        if ((number >> mu) % 2 == 0) continue;
        value *= entries[mu][column];
        column ^= mu < 2 ? 3 : 2;
      }
      product.at[row][column] = value;
    }
    return product;
  }

  /// The matrix whose entries are value(row, column).
  template <class Value>
  static SpinMatrix of(Value const& value) {
    SpinMatrix matrix;
    for (int k = 0; k < 16; ++k) matrix.at[k / 4][k % 4] = value(k / 4, k % 4);
    return matrix;
  }

  [[nodiscard]] SpinMatrix transposed() const {
    return of([&](int row, int column) { return at[column][row]; });
  }
  [[nodiscard]] SpinMatrix adjoint() const {
    return of([&](int row, int column) { return std::conj(at[column][row]); });
  }

  friend SpinMatrix operator+(SpinMatrix const& a, SpinMatrix const& b) {
    return of([&](int row, int column) { return a.at[row][column] + b.at[row][column]; });
  }
  friend SpinMatrix operator*(Entry factor, SpinMatrix const& a) {
    return of([&](int row, int column) { return factor * a.at[row][column]; });
  }
  friend SpinMatrix operator*(SpinMatrix const& a, SpinMatrix const& b) {
    return of([&](int row, int column) {
      Entry sum = 0;
      for (int k = 0; k < 4; ++k) sum += a.at[row][k] * b.at[k][column];
      return sum;
    });
  }
};

}  // namespace granary::wilson
