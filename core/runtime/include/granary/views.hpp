#pragma once

#include <Kokkos_Core.hpp>
#include <granary/error.hpp>
#include <granary/index.hpp>

namespace granary {

/// Where every kernel runs. The Kokkos that granary was built against decides.
using Exec = Kokkos::DefaultExecutionSpace;

template <class T>
using Vector = Kokkos::View<T*, Exec>;

/// Column-major on every back end, as BLAS wants it.
template <class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutLeft, Exec>;

}  // namespace granary
