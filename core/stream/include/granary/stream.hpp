// The STREAM operations, for float and double. The Views of a call have one length.
#pragma once

#include <granary/views.hpp>

namespace granary::stream {

/// out = a
template <class T>
void copy(Exec const& exec, Vector<T> const& out, Vector<T const> const& a);

/// out = factor a
template <class T>
void scale(Exec const& exec, Vector<T> const& out, Vector<T const> const& a, T factor);

/// out = a + b
template <class T>
void add(Exec const& exec, Vector<T> const& out, Vector<T const> const& a, Vector<T const> const& b);

/// out = a + factor b
template <class T>
void triad(Exec const& exec, Vector<T> const& out, Vector<T const> const& a, Vector<T const> const& b, T factor);

/// out = the sum of a b, accumulated in double. The result stays on the device, so the call does not wait.
template <class T>
void dot(Exec const& exec, Kokkos::View<double, Exec> const& out, Vector<T const> const& a, Vector<T const> const& b);

}  // namespace granary::stream
