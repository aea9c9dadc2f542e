// Elementary functions without branches or calls, right to about 2 ulp.
//
// A GPU's compiler interleaves several of these, which it cannot do across the branches of its library's. A CPU keeps
// its vectors in registers, and is as fast in the tail of a Gaussian as at its centre, where glibc falls back to
// scalars. Each polynomial is a Taylor series, economised by Chebyshev polynomials over the reduced range.
#pragma once

#include <limits>
#include <numbers>

#include "core/runtime/device/simd.hpp"

namespace granary::runtime::branchless {

using Real = Simd<double>;
using Bits = Simd<std::uint64_t>;

/// Adding it rounds a number to a whole one, which then stands in the sum's last bits.
inline constexpr double rounder = 0x1.8p52;

/// The coefficient of the highest power comes first.
template <class... Lower>
KOKKOS_FORCEINLINE_FUNCTION Real polynomial(Real x, double highest, Lower... lower) {
  Real sum = splat(highest);
  ((sum = sum * x + lower), ...);
  return sum;
}

/// Results below 1e-307 are 0.
KOKKOS_FORCEINLINE_FUNCTION Real exp(Real x) {
  Real const rounded = x * double{std::numbers::log2e} + double{rounder};
  Real const doublings = rounded - double{rounder};
  Real const rest = (x - doublings * 0x1.62e42fp-1) - doublings * 2.7897668087737545e-08;
  // Twice the result for the rest, so that the power of two below stays finite where the result does.
  Real const twice =
      polynomial(rest, 5.021043539136903e-08, 5.524017896390918e-07, 5.511451079667742e-06, 4.9603042586927724e-05,
                 0.00039682539749644614, 0.002777777783443117, 0.016666666666652268, 0.08333333333324824,
                 0.3333333333333334, 1.0000000000000002, 2.0, 2.0);
  Real const result = twice * bit_cast<Real>((bit_cast<Bits>(rounded) + 1022) << 52);
  Real const beyond = x < Real{} ? Real{} : splat(double{__builtin_huge_val()});
  return ((x < splat(-707.0)) | (x > splat(709.9))) ? beyond : result;
}

/// 1 / x, where both x and the result are normal numbers.
KOKKOS_FORCEINLINE_FUNCTION Real reciprocal_of_normal(Real x) {
#if defined(__CUDA_ARCH__)
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  double const error = 1 - x * guess;
  return guess + guess * (error + error * error);
#else
  return 1.0 / x;
#endif
}

/// For a normal number above 0. Any other gives a finite result without meaning.
KOKKOS_FORCEINLINE_FUNCTION Real log_of_positive(Real x) {
  constexpr std::uint64_t one = 0x3ff0000000000000;
  constexpr std::uint64_t root_of_half = 0x3fe6a09e00000000;
  Bits const exponent = (bit_cast<Bits>(x) + (one - root_of_half)) >> 52;
  Real const near_one = bit_cast<Real>(bit_cast<Bits>(x) - (exponent << 52) + one);
  Real const doublings = bit_cast<Real>(exponent | 0x4330000000000000) - (0x1p52 + 1023);
  Real const ratio = (near_one - 1.0) * reciprocal_of_normal(near_one + 1.0);
  return doublings * double{std::numbers::ln2} +
         ratio * polynomial(ratio * ratio, 0.14617365005617672, 0.1533164279681813, 0.18182891667529086,
                            0.2222221109702545, 0.2857142862622888, 0.39999999999898883, 0.666666666666667, 2.0);
}

/// The error grows beyond 1e8 radians, but stays below what rounding x causes. From 1e15 on there is no result.
KOKKOS_FORCEINLINE_FUNCTION void sincos(Real x, Real& sine, Real& cosine) {
  Real const rounded = x * double{2 * std::numbers::inv_pi} + double{rounder};
  Real const quarters = rounded - double{rounder};
  Real const rest = (x - quarters * 0x1.921fb5p+0) - quarters * 1.5893254773528196e-08;
  Real const square = rest * rest;
  Real const odd = rest + rest * square *
                              polynomial(square, 1.59181078709233e-10, -2.505113155786021e-08, 2.7557316101236044e-06,
                                         -0.00019841269836756188, 0.008333333333330946, -0.16666666666666666);
  Real const even = polynomial(square, -1.138261856047027e-11, 2.08761460816374e-09, -2.7557317270867773e-07,
                               2.480158729876411e-05, -0.0013888888888887395, 0.041666666666666664, -0.5, 1.0);
  Bits const quarter = bit_cast<Bits>(rounded);
  auto const is_swapped = (quarter & 1) != 0;
  sine = bit_cast<Real>(bit_cast<Bits>(is_swapped ? even : odd) ^ ((quarter & 2) << 62));
  cosine = bit_cast<Real>(bit_cast<Bits>(is_swapped ? odd : even) ^ (((quarter + 1) & 2) << 62));
}

}  // namespace granary::runtime::branchless
