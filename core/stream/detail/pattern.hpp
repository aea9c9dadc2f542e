// The benchmark's inputs and their checks. The inputs never change, so the verdict cannot depend on the repeat count.
#pragma once

#include <limits>

#include "core/runtime/device/launch.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::stream::detail {

// The values are exact in f32, and their periods are primes, so that no shift by a tile or a packet maps them onto
// themselves.
inline constexpr Index period_a = 251;
inline constexpr Index period_b = 241;

KOKKOS_INLINE_FUNCTION double input_a(Index i) {
  return 1 + static_cast<double>(i % period_a) / 256;
}

KOKKOS_INLINE_FUNCTION double input_b(Index i) {
  return 2 - static_cast<double>(i % period_b) / 256;
}

template <class T>
struct FillInputs {
  Vector<T> a, b;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    a(i) = static_cast<T>(input_a(i));
    b(i) = static_cast<T>(input_b(i));
  }
};

template <class T>
void fill_inputs(Exec const& exec, Vector<T> const& a, Vector<T> const& b) {
  Kokkos::parallel_for("granary::stream::fill", runtime::Range(exec, 0, a.size()), FillInputs<T>{a, b});
}

template <class T>
struct Poison {
  Vector<T> out;
  T nan;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const { out(i) = nan; }
};

template <class T>
void poison(Exec const& exec, Vector<T> const& out) {
  T const nan = std::numeric_limits<T>::quiet_NaN();
  Kokkos::parallel_for("granary::stream::poison", runtime::Range(exec, 0, out.size()), Poison<T>{out, nan});
}

template <class T>
struct CheckElement {
  Vector<T> out;
  double weight_a, weight_b;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, double& worst) const {
    runtime::note_error(worst, out(i) / (weight_a * input_a(i) + weight_b * input_b(i)) - 1);
  }
};

/// The largest relative difference of any element from weight_a a + weight_b b.
template <class T>
runtime::Check check_elements(Exec const& exec, Vector<T> const& out, double weight_a, double weight_b) {
  double error = 0;
  Kokkos::parallel_reduce("granary::stream::check", runtime::Range(exec, 0, out.size()),
                          CheckElement<T>{out, weight_a, weight_b}, Kokkos::Max<double>(error));
  return {runtime::larger(error, 0.0), 2 * std::numeric_limits<T>::epsilon()};
}

/// Compares with the sum over one common period of the inputs, which is exact.
template <class T>
runtime::Check check_dot(double found, Index length) {
  constexpr Index period = period_a * period_b;
  double whole = 0;
  double rest = 0;
  for (Index i = 0; i < period; ++i) {
    whole += input_a(i) * input_b(i);
    if (i + 1 == length % period) rest = whole;
  }
  Index const periods = length / period;
  double const exact = static_cast<double>(periods) * whole + rest;
  return {std::abs(found / exact - 1), 32 * std::numeric_limits<T>::epsilon()};
}

}  // namespace granary::stream::detail
