// Numbers that carry their first derivatives along.
#pragma once

#include "core/runtime/device/simd_math.hpp"

namespace granary::runtime {

/// T is double or Simd<double>.
template <int Count, class T = double>
struct Dual {
  T value = {};
  T slope[Count] = {};

  /// The variable that slope number `which` is taken by.
  static KOKKOS_FORCEINLINE_FUNCTION Dual variable(T value, int which) {
    Dual result{value};
    result.slope[which] += 1;
    return result;
  }

  /// f of this, from the value and the derivative of f here.
  template <class Derivative>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Dual through(T f, Derivative derivative) const {
    Dual result{f};
    for (int i = 0; i < Count; ++i) result.slope[i] = derivative * slope[i];
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION Dual& operator+=(Dual const& other) {
    value += other.value;
    for (int i = 0; i < Count; ++i) slope[i] += other.slope[i];
    return *this;
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator+(Dual a, Dual const& b) { return a += b; }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator-(Dual const& a) { return a.through(-a.value, -1.0); }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator-(Dual const& a, Dual const& b) { return a + -b; }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator*(Dual const& a, Dual const& b) {
    Dual result{a.value * b.value};
    for (int i = 0; i < Count; ++i) result.slope[i] = a.value * b.slope[i] + a.slope[i] * b.value;
    return result;
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator/(Dual const& a, Dual const& b) { return a * (1.0 / b); }
};

/// A number without derivatives.
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, Simd<double>>;

template <int Count, class T, Plain P>
KOKKOS_FORCEINLINE_FUNCTION Dual<Count, T> operator+(P a, Dual<Count, T> const& b) {
  return b.through(a + b.value, 1.0);
}

template <int Count, class T, Plain P>
KOKKOS_FORCEINLINE_FUNCTION Dual<Count, T> operator+(Dual<Count, T> const& a, P b) {
  return b + a;
}

template <int Count, class T, Plain P>
KOKKOS_FORCEINLINE_FUNCTION Dual<Count, T> operator-(P a, Dual<Count, T> const& b) {
  return a + -b;
}

template <int Count, class T, Plain P>
KOKKOS_FORCEINLINE_FUNCTION Dual<Count, T> operator-(Dual<Count, T> const& a, P b) {
  return -b + a;
}

template <int Count, class T, Plain P>
KOKKOS_FORCEINLINE_FUNCTION Dual<Count, T> operator*(P a, Dual<Count, T> const& b) {
  return b.through(a * b.value, a);
}

template <int Count, class T, Plain P>
KOKKOS_FORCEINLINE_FUNCTION Dual<Count, T> operator*(Dual<Count, T> const& a, P b) {
  return b * a;
}

template <int Count, class T, Plain P>
KOKKOS_FORCEINLINE_FUNCTION Dual<Count, T> operator/(P a, Dual<Count, T> const& b) {
  T const inverse = 1.0 / b.value;
  return b.through(a * inverse, -a * inverse * inverse);
}

template <int Count, class T, Plain P>
KOKKOS_FORCEINLINE_FUNCTION Dual<Count, T> operator/(Dual<Count, T> const& a, P b) {
  return (1.0 / b) * a;
}

}  // namespace granary::runtime
