// One hop, (1 + sign gamma_mu) U psi, on numbers of type V: those of one site, or vectors of several sites.
//
// The projector has rank two, so only two colour vectors meet the link, and the lower spins follow from them.
#pragma once

#include "core/wilson/detail/checkerboard.hpp"

namespace granary::wilson {

/// Two colour vectors: the real parts, then the imaginary ones.
inline constexpr int half_reals = 12;

/// Row `spin` (0 or 1) of gamma_mu has one entry, i^power, in column `partner`.
KOKKOS_FORCEINLINE_FUNCTION constexpr int partner(int mu, int spin) {
  return mu < 2 ? 3 - spin : 2 + spin;
}
KOKKOS_FORCEINLINE_FUNCTION constexpr int power(int mu, int spin) {
  return mu == 0 ? 1 : mu == 1 ? 2 - 2 * spin : mu == 2 ? 1 + 2 * spin : 0;
}

/// (re, im) += factor i^quarter_turns (x, y)
template <class V>
KOKKOS_FORCEINLINE_FUNCTION void add_turned(V& re, V& im, V factor, int quarter_turns, V x, V y) {
  V const to_re = quarter_turns % 2 == 0 ? x : y;
  V const to_im = quarter_turns % 2 == 0 ? y : x;
  re = quarter_turns == 0 || quarter_turns == 3 ? re + factor * to_re : re - factor * to_re;
  im = quarter_turns < 2 ? im + factor * to_im : im - factor * to_im;
}

/// The upper spins of (1 + sign gamma_mu) psi.
template <int Mu, class V, class Spinor>
KOKKOS_FORCEINLINE_FUNCTION void project(V (&half)[half_reals], V sign, Spinor const& psi) {
  GRANARY_UNROLL
  for (int k = 0; k < 6; ++k) {
    int const other = 3 * partner(Mu, k / 3) + k % 3;
    half[k] = psi[k];
    half[6 + k] = psi[spinor_width + k];
    add_turned(half[k], half[6 + k], sign, power(Mu, k / 3), psi[other], psi[spinor_width + other]);
  }
}

/// Adds `weight` times all four spins of a projected spinor.
template <int Mu, class V>
KOKKOS_FORCEINLINE_FUNCTION void expand(V (&sum)[spinor_reals], V sign, V weight, V const (&half)[half_reals]) {
  V const lower = sign * weight;
  GRANARY_UNROLL
  for (int k = 0; k < 6; ++k) {
    int const other = 3 * partner(Mu, k / 3) + k % 3;
    add_turned(sum[k], sum[spinor_width + k], weight, 0, half[k], half[6 + k]);
    add_turned(sum[other], sum[spinor_width + other], lower, (4 - power(Mu, k / 3)) % 4, half[k], half[6 + k]);
  }
}

/// out = U in, or U^+ in. With 12 reals, the third row is the conjugate of the cross product of the other two.
template <int Reals, bool Adjoint, class V, class Link>
KOKKOS_FORCEINLINE_FUNCTION void transport(V (&out)[half_reals], Link const& link, V const (&in)[half_reals]) {
  V u[18];
  GRANARY_UNROLL
  for (int k = 0; k < Reals; ++k) u[k] = link[k];
  GRANARY_UNROLL
  for (int k = Reals; k < 18; k += 2) {
    int const a = (k + 2) % 6;
    int const b = (k + 4) % 6;
    u[k] = u[a] * u[6 + b] - u[a + 1] * u[7 + b] - u[b] * u[6 + a] + u[b + 1] * u[7 + a];
    u[k + 1] = u[b] * u[7 + a] + u[b + 1] * u[6 + a] - u[a] * u[7 + b] - u[a + 1] * u[6 + b];
  }
  GRANARY_UNROLL
  for (int row = 0; row < 3; ++row) {
    GRANARY_UNROLL
    for (int k = 0; k < 6; ++k) {
      int const column = k / 2;
      int const at = Adjoint ? 6 * column + 2 * row : 6 * row + 2 * column;
      int const from = 3 * (k % 2) + column;
      int const to = 3 * (k % 2) + row;
      out[to] = column == 0 ? u[at] * in[from] : out[to] + u[at] * in[from];
      out[6 + to] = column == 0 ? u[at] * in[6 + from] : out[6 + to] + u[at] * in[6 + from];
      add_turned(out[to], out[6 + to], u[at + 1], Adjoint ? 3 : 1, in[from], in[6 + from]);
    }
  }
}

}  // namespace granary::wilson
