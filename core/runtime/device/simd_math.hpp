// Elementary functions of Simd values.
#pragma once

#include <cmath>
#include <limits>

#include "core/runtime/device/simd.hpp"

#if !GRANARY_GPU && defined(__x86_64__)
#include <immintrin.h>
#define GRANARY_X86 1
#else
#define GRANARY_X86 0
#endif

// glibc's vector maths, by the names that the x86-64 vector function ABI gives them.
#if GRANARY_X86 && defined(GRANARY_HAVE_LIBMVEC)
#if defined(__AVX512F__)
#define GRANARY_MVEC(name) _ZGVeN8##name
#elif defined(__AVX2__)
#define GRANARY_MVEC(name) _ZGVdN4##name
#else
#define GRANARY_MVEC(name) _ZGVbN2##name
#endif
extern "C" {
granary::runtime::Simd<double> GRANARY_MVEC(v_exp)(granary::runtime::Simd<double>);
granary::runtime::Simd<double> GRANARY_MVEC(v_log)(granary::runtime::Simd<double>);
granary::runtime::Simd<double> GRANARY_MVEC(v_sin)(granary::runtime::Simd<double>);
granary::runtime::Simd<double> GRANARY_MVEC(v_cos)(granary::runtime::Simd<double>);
granary::runtime::Simd<double> GRANARY_MVEC(vv_pow)(granary::runtime::Simd<double>, granary::runtime::Simd<double>);
}
#endif

namespace granary::runtime {

/// A scalar function, lane by lane.
template <class Function>
KOKKOS_FORCEINLINE_FUNCTION Simd<double> each_lane(Simd<double> x, Function const& function) {
  return generate<double>([&](int l) { return function(lane(x, l)); });
}

#ifdef GRANARY_MVEC
#define GRANARY_SIMD_FUNCTION(name)                               \
  KOKKOS_FORCEINLINE_FUNCTION Simd<double> name(Simd<double> x) { \
    return GRANARY_MVEC(v_##name)(x);                             \
  }
KOKKOS_FORCEINLINE_FUNCTION Simd<double> pow(Simd<double> x, Simd<double> y) {
  return GRANARY_MVEC(vv_pow)(x, y);
}
#else
#define GRANARY_SIMD_FUNCTION(name)                               \
  KOKKOS_FORCEINLINE_FUNCTION Simd<double> name(Simd<double> x) { \
    return each_lane(x, [](double v) { return ::name(v); });      \
  }
KOKKOS_FORCEINLINE_FUNCTION Simd<double> pow(Simd<double> x, Simd<double> y) {
  return generate<double>([&](int l) { return ::pow(lane(x, l), lane(y, l)); });
}
#endif
GRANARY_SIMD_FUNCTION(exp)
GRANARY_SIMD_FUNCTION(log)
GRANARY_SIMD_FUNCTION(sin)
GRANARY_SIMD_FUNCTION(cos)
#undef GRANARY_SIMD_FUNCTION

KOKKOS_FORCEINLINE_FUNCTION void sincos(Simd<double> x, Simd<double>& sine, Simd<double>& cosine) {
#if GRANARY_GPU
  ::sincos(x, &sine, &cosine);
#else
  sine = sin(x);
  cosine = cos(x);
#endif
}

/// a b + c with one rounding, whatever the compiler's flags.
#if GRANARY_GPU
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T multiply_add(T a, T b, T c) {
  return std::fma(a, b, c);
}
#elif GRANARY_X86 && defined(__AVX2__) && defined(__FMA__)
template <class V>
KOKKOS_FORCEINLINE_FUNCTION V multiply_add(V a, V b, V c) {
  if constexpr (sizeof(V) == 64 && sizeof(a[0]) == 8) return _mm512_fmadd_pd(a, b, c);
  if constexpr (sizeof(V) == 64 && sizeof(a[0]) == 4) return _mm512_fmadd_ps(a, b, c);
  if constexpr (sizeof(V) == 32 && sizeof(a[0]) == 8) return _mm256_fmadd_pd(a, b, c);
  if constexpr (sizeof(V) == 32 && sizeof(a[0]) == 4) return _mm256_fmadd_ps(a, b, c);
}
#endif

/// x / Divisor, correctly rounded. With a fused multiply-add, one correction of the product with the reciprocal gives
/// the same bits as the far slower division (Markstein, 1990).
template <int Divisor, class T>
KOKKOS_FORCEINLINE_FUNCTION Simd<T> divide_by(Simd<T> x) {
  constexpr T reciprocal = T{1} / Divisor;
  if constexpr ((Divisor & (Divisor - 1)) == 0) {
    return x * reciprocal;
  } else {
#if GRANARY_GPU || (GRANARY_X86 && defined(__AVX2__) && defined(__FMA__))
    Simd<T> const guess = x * reciprocal;
    return multiply_add(multiply_add(guess, splat(T{-Divisor}), x), splat(reciprocal), guess);
#else
    return x / T{Divisor};
#endif
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Simd<T> square_root(Simd<T> x) {
#if GRANARY_X86 && defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (sizeof(T) == 8) return _mm256_sqrt_pd(x);
#endif
  return generate<T>([&](int l) { return std::sqrt(lane(x, l)); });
}

/// How many bits of rsqrt_estimate are right.
template <class T>
inline constexpr int estimate_bits = sizeof(T) == 4 ? (GRANARY_X86 != 0 ? 11 : 22) : (on_gpu ? 20 : 16);

/// The cheapest approximation to x^(-1/2) that the processor has, for normal x.
KOKKOS_FORCEINLINE_FUNCTION Simd<float> rsqrt_estimate(Simd<float> x) {
#if defined(__CUDA_ARCH__)
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(__HIP_DEVICE_COMPILE__)
  return __builtin_amdgcn_rsqf(x);
#elif GRANARY_X86 && defined(__AVX512F__)
  return _mm512_maskz_rsqrt14_ps(0xffff, x);
#elif GRANARY_X86 && defined(__AVX2__)
  return _mm256_rsqrt_ps(x);
#elif GRANARY_X86
  return _mm_rsqrt_ps(x);
#else
  return generate<float>([&](int l) { return 1 / ::sqrtf(lane(x, l)); });
#endif
}

KOKKOS_FORCEINLINE_FUNCTION Simd<double> rsqrt_estimate(Simd<double> x) {
#if defined(__CUDA_ARCH__)
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
#elif defined(__HIP_DEVICE_COMPILE__)
  return __builtin_amdgcn_rsq(x);
#elif GRANARY_GPU
  return 1 / ::sqrt(x);
#else
  // Halving and negating the exponent is right to 3.5%; two Newton steps make that 5e-6.
  auto const bits = bit_cast<Simd<std::uint64_t>>(x);
  auto const half = bit_cast<Simd<double>>(bits - (std::uint64_t{1} << 52));
  auto y = bit_cast<Simd<double>>(std::uint64_t{0x5fe6eb50c7b537a9} - (bits >> 1));
  y *= 1.5 - half * y * y;
  return y * (1.5 - half * y * y);
#endif
}

/// A power of 1 / sqrt(x) in two factors, since their product alone can leave the range of f32.
template <class T>
struct InverseRoot {
  Simd<T> first, second;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Simd<T> times(Simd<T> numerator) const {
    return numerator * first * second;
  }
};

/// 1 / sqrt(x)^Power, for Power 1 or 3, to a few ulp. With y the estimate and e = 1 - x y^2, that is
/// y^Power (1 - e)^(-Power/2), and the binomial series takes fewer operations than refining y first.
///
/// In f64 a CPU's divider is as fast as the series, and works beside it, so let every other call `may_divide`.
template <int Power, class T>
KOKKOS_FORCEINLINE_FUNCTION InverseRoot<T> inverse_root(Simd<T> x, bool may_divide) {
  static_assert(Power == 1 || Power == 3);
  constexpr int order = divide_up(std::numeric_limits<T>::digits - 2, estimate_bits<T>) - 1;
  static_assert(order <= 3);
  if (!on_gpu && sizeof(T) == 8 && may_divide) {
    Simd<T> const root = square_root<T>(x);
    return {T{1} / (Power == 3 ? root * x : root), splat(T{1})};
  }
  Simd<T> const y = rsqrt_estimate(x);
  Simd<T> const y2 = y * y;
  [[maybe_unused]] Simd<T> const e = T{1} - x * y2;
  [[maybe_unused]] constexpr T c1 = T{Power} / 2;
  [[maybe_unused]] constexpr T c2 = c1 * (c1 + 1) / 2;
  [[maybe_unused]] constexpr T c3 = c2 * (c1 + 2) / 3;
  Simd<T> second = Power == 3 ? y2 : splat(T{1});
  if constexpr (order == 1) second *= T{1} + e * c1;
  if constexpr (order == 2) second *= T{1} + e * (c1 + e * c2);
  if constexpr (order == 3) second *= T{1} + e * (c1 + e * (c2 + e * c3));
  return {y, second};
}

}  // namespace granary::runtime
