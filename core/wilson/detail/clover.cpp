#include "core/wilson/detail/clover.hpp"

#include "core/wilson/detail/repack.hpp"
#include "core/wilson/detail/spin_matrix.hpp"
#include "core/wilson/detail/surroundings.hpp"

namespace granary::wilson {
namespace detail {

using CloverBlock = Complex[block_rows][block_rows];

/// Gauss and Jordan's elimination, in place. The block is near the identity, so it needs no pivoting; the check of
/// each solution would tell if it did.
KOKKOS_INLINE_FUNCTION void invert(CloverBlock& block) {
  GRANARY_KEEP_ROLLED
  for (int pivot = 0; pivot < block_rows; ++pivot) {
    double const scale = 1 / block[pivot][pivot].real();
    block[pivot][pivot] = 1;
    for (Complex& entry : block[pivot]) entry *= scale;
    for (int row = 0; row < block_rows; ++row) {
      if (row == pivot) continue;
      Complex const factor = block[row][pivot];
      block[row][pivot] = 0;
      for (int column = 0; column < block_rows; ++column) block[row][column] -= factor * block[pivot][column];
    }
  }
}

/// Writes whichever of the two boards has data.
struct BuildClover {
  Surroundings u;
  Hops hops;
  Complex const* spin_factors;  ///< by plane, spin, and column within that spin's block
  int parity;
  bool inverted;
  CloverBlocks<double> in_f64;
  CloverBlocks<float> in_f32;

  /// 0 where the step crosses an open boundary. The signs of the others cancel around a plaquette.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION double passable(int site, int mu, int sign) const {
    return crosses_edge(u.own, site, mu, sign) && hops.boundary[mu] == 0 ? 0 : 1;
  }

  /// Each of the four leaves is a link along mu that touches the site, closed by a staple. A leaf that is run the
  /// wrong way round only changes the sign of its antihermitian part.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION ColourMatrix field_strength(int site, int mu, int nu) const {
    Index const here = u.place(site);
    ColourMatrix leaves;
    GRANARY_KEEP_ROLLED
    for (int ahead = 1; ahead >= -1; ahead -= 2) {
      Index const there = here + u.step(site, mu, ahead);
      Index const start = ahead > 0 ? here : there;
      ColourMatrix staples;
      GRANARY_KEEP_ROLLED
      for (int sign = 1; sign >= -1; sign -= 2)
        staples.add(sign * passable(site, nu, sign),
                    u.staple(start, ahead > 0 ? there : here, mu, nu, sign, u.step(site, nu, sign)));
      ColourMatrix const link = u.link(start, mu);
      leaves.add(passable(site, mu, ahead) / 4, ahead > 0 ? link * adjoint(staples) : adjoint(staples) * link);
    }
    return antihermitian_part(leaves);
  }

  template <class T>
  KOKKOS_INLINE_FUNCTION static void store(CloverBlocks<T> const& to, int layer, Place place,
                                           CloverBlock const& block) {
    if (to.data == nullptr) return;
    T values[block_reals];
    for (int row = 0; row < block_rows; ++row) {
      values[row] = static_cast<T>(block[row][row].real());
      for (int column = 0; column < row; ++column) {
        values[block_index(row, column)] = static_cast<T>(block[row][column].real());
        values[block_index(row, column) + 1] = static_cast<T>(block[row][column].imag());
      }
    }
    to.put(layer, place, values);
  }

  KOKKOS_INLINE_FUNCTION void operator()(Place place) const {
    auto const site = static_cast<int>(plain_site(u.own, place, parity));
    ColourMatrix strength[planes];
    GRANARY_KEEP_ROLLED
    for (int plane = 0; plane < planes; ++plane)
      strength[plane] = field_strength(site, first_of_plane(plane), second_of_plane(plane));
    GRANARY_KEEP_ROLLED
    for (int lower = 0; lower < 2; ++lower) {
      CloverBlock block;
      GRANARY_KEEP_ROLLED
      for (int row = 0; row < block_rows; ++row)
        for (int column = 0; column < block_rows; ++column) {
          Complex sum = row == column ? 1 : 0;
          for (int plane = 0; plane < planes; ++plane)
            sum += spin_factors[2 * (spins * plane + 2 * lower + row / colours) + column / colours] *
                   strength[plane].at[colours * (row % colours) + column % colours];
          block[row][column] = sum;
        }
      if (inverted) invert(block);
      store(in_f64, 2 * parity + lower, place, block);
      store(in_f32, 2 * parity + lower, place, block);
    }
  }
};

std::vector<Complex> clover_spin_factors(Hops const& hops) {
  std::vector<Complex> factors;
  for (int plane = 0; plane < planes; ++plane) {
    auto const sigma = SpinMatrix::gamma((1 << first_of_plane(plane)) + (1 << second_of_plane(plane)));
    for (int spin = 0; spin < spins; ++spin)
      for (int column = 0; column < 2; ++column)
        factors.emplace_back(-hops.clover[plane] / (2 * hops.diagonal) * sigma.at[spin][spin / 2 * 2 + column]);
  }
  return factors;
}

}  // namespace detail

template <class T>
Clover<T>::Clover(Gauge const& gauge, Hops const& hops, bool invert_even) {
  if (!hops.has_clover()) return;
  Domain const& domain = gauge.domain();
  store_.emplace(domain, "clover", block_reals, 4);
  SurroundedLinks const around(domain, gauge.links().own);
  auto const factors =
      runtime::to_device(domain.exec, "granary::wilson::spin_factors", detail::clover_spin_factors(hops));
  for (int const parity : {even, odd}) {
    detail::BuildClover kernel{around.view(), hops, factors.data(), parity, invert_even && parity == even, {}, {}};
    if constexpr (std::is_same_v<T, double>) {
      kernel.in_f64 = blocks();
    } else {
      kernel.in_f32 = blocks();
    }
    for_places(domain, "build_clover", kernel);
  }
  domain.exec.fence();
}

template class Clover<float>;
template class Clover<double>;

}  // namespace granary::wilson
