#include "core/wilson/detail/verifier.hpp"

#include "core/wilson/detail/surroundings.hpp"

namespace granary::wilson {

using namespace runtime;

namespace detail {

/// Component `spin` of gamma_mu v, for four numbers that are three apart.
KOKKOS_FORCEINLINE_FUNCTION Complex gamma_times(int mu, int spin, Complex const* v) {
  Complex const i(0, 1);
  if (mu == 0) return (spin < 2 ? i : -i) * v[3 * (3 - spin)];
  if (mu == 1) return (spin % 3 == 0 ? -1.0 : 1.0) * v[3 * (3 - spin)];
  if (mu == 2) return (spin % 3 == 0 ? i : -i) * v[3 * (spin ^ 2)];
  return v[3 * (spin ^ 2)];
}

/// The product of the links around a plaquette from the site: one step along `first`, one along `second`, and back.
KOKKOS_INLINE_FUNCTION ColourMatrix plaquette_from(Surroundings const& u, int site, int first, int first_sign,
                                                   int second, int second_sign) {
  ColourMatrix product = ColourMatrix::identity();
  Index at = u.place(site);
  GRANARY_KEEP_ROLLED
  for (int side = 0; side < 4; ++side) {
    int const mu = side % 2 == 0 ? first : second;
    int const sign = side % 2 == 0 ? first_sign : second_sign;
    int const onwards = side < 2 ? 1 : -1;
    Index const next = at + onwards * u.step(site, mu, sign);
    product = product * (onwards * sign > 0 ? u.link(at, mu) : adjoint(u.link(next, mu)));
    at = next;
  }
  return product;
}

/// F = (Q - Q^+) / 8, where Q sums the four plaquettes that touch the site in a plane, all in the same sense.
Vector<Complex> field_strength(Gauge const& gauge, Hops const& given) {
  Domain const& domain = gauge.domain();
  auto const strength = domain.field("field_strength", 9 * planes);
  SurroundedLinks const around(domain, gauge.links().own);
  Surroundings const u = around.view();
  Hops const hops = given;
  Kokkos::parallel_for(
      "granary::wilson::field_strength", Range(domain.exec, 0, Index{planes} * domain.sites.count),
      KOKKOS_LAMBDA(Index item) {
        auto const site = static_cast<int>(item / planes);
        int mu = first_of_plane(static_cast<int>(item % planes));
        int nu = second_of_plane(static_cast<int>(item % planes));
        int mu_sign = 1;
        int nu_sign = 1;
        ColourMatrix sum;
        GRANARY_KEEP_ROLLED
        for (int leaf = 0; leaf < 4; ++leaf) {
          bool const cut = (crosses_edge(u.own, site, mu, mu_sign) && hops.boundary[mu] == 0) ||
                           (crosses_edge(u.own, site, nu, nu_sign) && hops.boundary[nu] == 0);
          if (!cut) sum.add(0.25, plaquette_from(u, site, mu, mu_sign, nu, nu_sign));
          // A quarter turn.
          int const old_mu = mu;
          int const old_sign = mu_sign;
          mu = nu;
          mu_sign = nu_sign;
          nu = old_mu;
          nu_sign = -old_sign;
        }
        antihermitian_part(sum).store(strength.data() + 9 * item);
      });
  domain.exec.fence();
  return strength;
}

/// Adds factor x the sum over mu < nu of c g_mu g_nu F psi.
KOKKOS_INLINE_FUNCTION void add_clover(Complex (&sum)[spinor_width], double factor, Hops const& hops,
                                       Complex const* strength, Complex const* psi) {
  GRANARY_KEEP_ROLLED
  for (int plane = 0; plane < planes; ++plane) {
    Complex coloured[spinor_width];
    Complex turned[spinor_width];
    GRANARY_UNROLL
    for (int k = 0; k < spinor_width; ++k)
      coloured[k] = row_times(strength + 9 * plane, k % 3, false, psi + k / 3 * 3, 1);
    GRANARY_UNROLL
    for (int k = 0; k < spinor_width; ++k) turned[k] = gamma_times(second_of_plane(plane), k / 3, coloured + k % 3);
    GRANARY_UNROLL
    for (int k = 0; k < spinor_width; ++k)
      sum[k] += factor * hops.clover[plane] * gamma_times(first_of_plane(plane), k / 3, turned + k % 3);
  }
}

}  // namespace detail

Verifier::Verifier(Gauge const& gauge, Hops const& hops)
    : gauge_(gauge), hops_(hops), padder_(gauge.domain(), spinor_width) {
  if (hops.has_clover()) strength_ = detail::field_strength(gauge, hops);
}

Check Verifier::compare(double on_site, double factor, Complex const* x, Complex const* b, double* density) {
  Padded const u = gauge_.links();
  Padded const psi = padder_.pad(x);
  Hops const hops = hops_;
  double const diagonal = on_site * hops.diagonal;
  Complex const* const strength = hops.has_clover() ? strength_.data() : nullptr;
  auto const sums = gauge_.domain().sum_sites<3>(
      "verify", KOKKOS_LAMBDA(Index site, Sums<3> & sum) {
        Complex off_diagonal[spinor_width];
        for (int hop = 0; hop < 2 * directions; ++hop) {
          int const mu = hop / 2;
          int const step = hop % 2 == 0 ? 1 : -1;
          double const weight =
              factor * hops.weight[mu] * (crosses_edge(u.sites, site, mu, step) ? hops.boundary[mu] : 1);
          Complex const* const link = (step > 0 ? u.at(site) : u.beside(site, mu, -1)) + 9 * mu;
          Complex const* const there = psi.beside(site, mu, step);
          Complex moved[spinor_width];
          GRANARY_UNROLL
          for (int k = 0; k < spinor_width; ++k) moved[k] = row_times(link, k % 3, step < 0, there + k / 3 * 3, 1);
          GRANARY_UNROLL
          for (int k = 0; k < spinor_width; ++k)
            off_diagonal[k] +=
                weight * (moved[k] - static_cast<double>(step) * detail::gamma_times(mu, k / 3, moved + k % 3));
        }
        if (strength != nullptr)
          detail::add_clover(off_diagonal, -on_site / 2, hops, strength + 9 * planes * site, psi.at(site));
        double residual = 0;
        for (int k = 0; k < spinor_width; ++k) {
          Complex const wanted = b[site * spinor_width + k];
          residual += norm(wanted - diagonal * psi.at(site)[k] - off_diagonal[k]);
          sum.term[1] += norm(wanted);
          sum.term[2] += norm(psi.at(site)[k]);
        }
        sum.term[0] += residual;
        if (density != nullptr) density[site] += residual;
      });
  if (sums.term[1] == 0 && sums.term[2] == 0) return {};
  // The norm of the operator is at most this, for unitary links.
  double size = std::abs(diagonal);
  for (double const weight : hops.weight) size += 2 * std::abs(factor) * weight;
  for (double const coefficient : hops.clover) size += std::abs(on_site * coefficient) / 2;
  return {std::sqrt(sums.term[0] / sums.term[1]),
          8 * std::numeric_limits<double>::epsilon() * size * std::sqrt(sums.term[2] / sums.term[1])};
}

}  // namespace granary::wilson
