// Numbers that carry their first derivatives along.
#pragma once

#include "core/runtime/detail/backend.hpp"

namespace granary::runtime {

template <int Count>
struct Dual {
  double value = 0;
  double slope[Count] = {};

  /// The variable that slope number `which` is taken by.
  static KOKKOS_FORCEINLINE_FUNCTION Dual variable(double value, int which) {
    Dual result{value};
    result.slope[which] = 1;
    return result;
  }

  /// f of this, from the value and the derivative of f here.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Dual through(double f, double derivative) const {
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
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator+(double a, Dual const& b) { return b.through(a + b.value, 1); }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator-(Dual const& a, Dual const& b) { return a + -1.0 * b; }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator*(double a, Dual const& b) { return b.through(a * b.value, a); }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator*(Dual const& a, Dual const& b) {
    Dual result{a.value * b.value};
    for (int i = 0; i < Count; ++i) result.slope[i] = a.value * b.slope[i] + a.slope[i] * b.value;
    return result;
  }
  friend KOKKOS_FORCEINLINE_FUNCTION Dual operator/(Dual const& a, Dual const& b) {
    return a * b.through(1 / b.value, -1 / (b.value * b.value));
  }
};

}  // namespace granary::runtime
