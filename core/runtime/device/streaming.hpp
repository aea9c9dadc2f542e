// Stores that go past a CPU's caches. An ordinary store first reads its line from memory, which is wasted on an array
// that is written whole and is too large to stay in the cache.
#pragma once

#include "core/runtime/device/simd.hpp"

#if !GRANARY_GPU && defined(__AVX2__)
#include <immintrin.h>
#endif

namespace granary::runtime {

/// `to` must be aligned to a whole Simd<T>.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void store_past_cache(T* to, Simd<T> value) {
#if !GRANARY_GPU && defined(__AVX512F__)
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), reinterpret_cast<__m512i>(value));
#elif !GRANARY_GPU && defined(__AVX2__)
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to), reinterpret_cast<__m256i>(value));
#else
  store(to, value);
#endif
}

/// A thread calls it after such stores, before any other thread may read them.
KOKKOS_FORCEINLINE_FUNCTION void finish_stores_past_cache() {
#if !GRANARY_GPU && defined(__AVX2__)
  _mm_sfence();
#endif
}

/// Keeps a CPU's compiler from moving loads, stores and prefetches across this point.
KOKKOS_FORCEINLINE_FUNCTION void keep_order() {
#if !GRANARY_GPU
  __asm__ volatile("" ::: "memory");
#endif
}

}  // namespace granary::runtime
