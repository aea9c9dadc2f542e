// The STREAM operations, for float and double. The Views of a call have one length.
#pragma once

#include <granary/views.hpp>

namespace granary::stream {

/// out = a
template <class T>
void copy(Exec const& exec, Vector<T> const& out, InputVector<T> const& a);

/// out = factor a
template <class T>
void scale(Exec const& exec, Vector<T> const& out, InputVector<T> const& a, std::type_identity_t<T> factor);

/// out = a + b
template <class T>
void add(Exec const& exec, Vector<T> const& out, InputVector<T> const& a, InputVector<T> const& b);

/// out = a + factor b
template <class T>
void triad(Exec const& exec, Vector<T> const& out, InputVector<T> const& a, InputVector<T> const& b,
           std::type_identity_t<T> factor);

/// out = the sum of a b, accumulated in double. The result stays on the device, so the call does not wait.
template <class T>
void dot(Exec const& exec, Kokkos::View<double, Exec> const& out, Vector<T const> const& a, Vector<T const> const& b);

/// The same for any mixture of Views of T and of T const.
template <class A, class B, std::enable_if_t<Kokkos::is_view<A>::value && Kokkos::is_view<B>::value, int> = 0>
void dot(Exec const& exec, Kokkos::View<double, Exec> const& out, A const& a, B const& b) {
  using T = typename A::non_const_value_type;
  dot<T>(exec, out, Vector<T const>(a), Vector<T const>(b));
}

}  // namespace granary::stream
