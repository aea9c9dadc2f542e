#pragma once

#include <Kokkos_Core.hpp>
#include <granary/error.hpp>
#include <granary/index.hpp>
#include <type_traits>

namespace granary {

/// Where every kernel runs. The Kokkos that granary was built against decides.
using Exec = Kokkos::DefaultExecutionSpace;

template <class T>
using Vector = Kokkos::View<T*, Exec>;

/// Column-major on every back end, as BLAS wants it.
template <class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutLeft, Exec>;

/// Arguments that a function only reads. T is deduced from its other arguments, so they take Views of T as well as
/// Views of T const.
template <class T>
using InputVector = Vector<std::type_identity_t<T> const>;
template <class T>
using InputMatrix = Matrix<std::type_identity_t<T> const>;

}  // namespace granary
