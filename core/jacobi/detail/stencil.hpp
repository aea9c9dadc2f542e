// The arithmetic of an update. Every kernel adds in this order and is compiled without contraction into fused
// multiply-adds, which is why they all give the same bits.
#pragma once

#include "core/halo/device/layout.hpp"
#include "core/runtime/device/simd_math.hpp"

namespace granary::jacobi::detail {

using namespace runtime;
using halo::Box;
using halo::Layout;

/// What one pass over memory reads, and the box of `out` that it writes.
template <class T>
struct SweepArrays {
  T const* in;
  T* out;
  T const* f;  ///< null for no source
  Layout layout;
  Box box;
};

/// The neighbours within a plane, whose rows are `pitch` apart.
template <int Dims, class T, class I>
KOKKOS_FORCEINLINE_FUNCTION Simd<T> lateral_sum(T const* centre, I pitch) {
  Simd<T> const along_x = load(centre - 1) + load(centre + 1);
  if constexpr (Dims == 2) return along_x;
  if constexpr (Dims == 3) return along_x + (load(centre - pitch) + load(centre + pitch));
}

/// `partial` is (lateral sum + below) + f.
template <int Dims, class T>
KOKKOS_FORCEINLINE_FUNCTION Simd<T> updated(Simd<T> partial, Simd<T> above) {
  return divide_by<2 * Dims, T>(partial + above);
}

/// One sweep.
template <class T>
void sweep_once(Exec const& exec, int dimensions, SweepArrays<T> const& pass);

/// Many sweeps of a small grid in one launch. They go back and forth, so `in` is written too.
template <class T>
void sweep_resident(Exec const& exec, int dimensions, SweepArrays<T> const& pass, Index sweeps);

}  // namespace granary::jacobi::detail
