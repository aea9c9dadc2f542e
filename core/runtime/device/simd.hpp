// Simd<T> is what one thread computes on at once: a vector register on a CPU, and a plain T on a GPU, whose threads are
// the lanes. Arithmetic, comparisons and `?:` read the same for both, so a kernel written on Simd<T> is one body that
// is certain to vectorise.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/runtime/device/backend.hpp"

namespace granary::runtime {

#if GRANARY_GPU

template <class T>
inline constexpr int lanes = 1;

template <class T>
using Simd = T;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load(T const* from) {
  return *from;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void store(T* to, T value) {
  *to = value;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T lane(T value, int /*which*/) {
  return value;
}

template <class T, class Lane>
KOKKOS_FORCEINLINE_FUNCTION T generate(Lane const& value_of) {
  return value_of(0);
}

#else

#if defined(__AVX512F__)
inline constexpr int register_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int register_bytes = 32;
#else
inline constexpr int register_bytes = 16;
#endif

template <class T>
inline constexpr int lanes = register_bytes / sizeof(T);

template <class T>
struct Register {
  // NOLINTBEGIN(modernize-use-using): g++ ignores these attributes on a dependent alias
  typedef T Aligned __attribute__((vector_size(register_bytes)));
  typedef T Unaligned __attribute__((vector_size(register_bytes), aligned(alignof(T))));
  // NOLINTEND(modernize-use-using)
};

template <class T>
using Simd = typename Register<T>::Aligned;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Simd<T> load(T const* from) {
  return *reinterpret_cast<typename Register<T>::Unaligned const*>(from);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void store(T* to, Simd<T> value) {
  *reinterpret_cast<typename Register<T>::Unaligned*>(to) = value;
}

template <class V>
KOKKOS_FORCEINLINE_FUNCTION auto lane(V value, int which) {
  return value[which];
}

/// The vector whose lane l is value_of(l).
template <class T, class Lane>
KOKKOS_FORCEINLINE_FUNCTION Simd<T> generate(Lane const& value_of) {
  Simd<T> result{};
  for (int l = 0; l < lanes<T>; ++l) result[l] = value_of(l);
  return result;
}

#endif

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Simd<T> splat(T value) {
  return value - Simd<T>{};
}

/// 0, 1, 2, ...
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Simd<T> lane_numbers() {
  return generate<T>([](int l) { return static_cast<T>(l); });
}

/// Stores the first `count` lanes, or all of them if there are fewer.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void store_first(T* to, Simd<T> value, std::int64_t count) {
  if (count >= lanes<T>) {
    store(to, value);
  } else {
    for (int l = 0; l < count; ++l) to[l] = lane(value, l);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION double sum_lanes(Simd<T> value) {
  double sum = lane(value, 0);
  for (int l = 1; l < lanes<T>; ++l) sum += lane(value, l);
  return sum;
}

template <class V>
KOKKOS_FORCEINLINE_FUNCTION V magnitude(V value) {
  return value < V{} ? -value : value;
}

}  // namespace granary::runtime
