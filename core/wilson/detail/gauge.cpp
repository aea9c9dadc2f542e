#include "core/wilson/detail/gauge.hpp"

#include "core/wilson/detail/surroundings.hpp"

namespace granary::wilson {

using namespace runtime;

namespace detail {

double third_row_error(Domain const& domain, Complex const* links) {
  double largest = 0;
  Kokkos::parallel_reduce(
      "granary::wilson::check_links", Range(domain.exec, 0, Index{directions} * domain.sites.count),
      KOKKOS_LAMBDA(Index link, double& worst) {
        Complex const* const u = links + 9 * link;
        for (int k = 0; k < 3; ++k) note_error(worst, ::sqrt(norm(u[6 + k] - third_row(u, k))));
      },
      Kokkos::Max<double>(largest));
  return domain.ranks.max(largest);
}

/// Fills both margins across mu. The layers that travel have the margins of the earlier directions, and so bring the
/// corners with them. Collective.
void fetch_margins(Domain const& domain, Surroundings const& shape, Complex* links, Index places, int mu) {
  Index const stride = shape.stride[mu] * link_width;
  int const extent = shape.extent[mu];
  Index const layer = places / extent * link_width;
  halo::Messenger<double> messenger(domain.exec, domain.ranks, 4 * layer, domain.direct_mpi);
  auto* const out = reinterpret_cast<Complex*>(messenger.outgoing());
  auto const* const in = reinterpret_cast<Complex const*>(messenger.incoming());
  Range const both_layers(domain.exec, 0, 2 * layer);
  Kokkos::parallel_for(
      "granary::wilson::pack_margins", both_layers, KOKKOS_LAMBDA(Index item) {
        Index const k = item % layer;
        out[item] = links[(k / stride * extent + (item < layer ? 1 : extent - 2)) * stride + k % stride];
      });
  int const below = domain.partition.neighbour(domain.ranks.rank(), mu, -1);
  int const above = domain.partition.neighbour(domain.ranks.rank(), mu, 1);
  messenger.start({{below, above, 2 * layer}, {above, below, 2 * layer}});
  messenger.finish();
  Kokkos::parallel_for(
      "granary::wilson::unpack_margins", both_layers, KOKKOS_LAMBDA(Index item) {
        Index const k = item % layer;
        links[(k / stride * extent + (item < layer ? extent - 1 : 0)) * stride + k % stride] = in[item];
      });
  domain.exec.fence();
}

void copy_within_margins(Domain const& domain, Surroundings const& given, Complex* to, Complex const* from) {
  Surroundings const shape = given;
  domain.for_sites(
      "surround_links", KOKKOS_LAMBDA(int site) {
        for (int k = 0; k < link_width; ++k)
          to[shape.place(site) * link_width + k] = from[Index{site} * link_width + k];
      });
}

}  // namespace detail

SurroundedLinks::SurroundedLinks(Domain const& domain, Complex const* links)
    : view_{.own = domain.sites, .links = links} {
  Index places = 1;
  for (int mu = 0; mu < directions; ++mu) {
    view_.margin[mu] = domain.sites.split(mu) ? 1 : 0;
    view_.extent[mu] = domain.sites.extent[mu] + 2 * view_.margin[mu];
    view_.stride[mu] = places;
    places *= view_.extent[mu];
  }
  if (places == domain.sites.count) return;
  copy_ = zeros<Complex>(domain.exec, "granary::wilson::surrounded_links", places * link_width);
  view_.links = copy_.data();
  detail::copy_within_margins(domain, view_, copy_.data(), links);
  for (int mu = 0; mu < directions; ++mu)
    if (domain.sites.split(mu)) detail::fetch_margins(domain, view_, copy_.data(), places, mu);
}

Gauge::Gauge(Domain const& domain, Complex const* links)
    : domain_(domain),
      padder_(domain, link_width),
      links_(padder_.pad(links)),
      third_row_error_(detail::third_row_error(domain, links)) {}

Observables Gauge::observe() const {
  Padded const u = links_;
  auto const sums = domain_.sum_sites<planes + 1>(
      "plaquette", KOKKOS_LAMBDA(Index site, Sums<planes + 1> & sum) {
        for (int mu = 0; mu < directions; ++mu) {
          Complex const* const along_mu = u.at(site) + 9 * mu;
          sum.term[planes] += along_mu[0].real() + along_mu[4].real() + along_mu[8].real();
          for (int nu = 0; nu < mu; ++nu) {
            // The two ways to the far corner of the square.
            Complex const* const then_nu = u.beside(site, mu, 1) + 9 * nu;
            Complex const* const then_mu = u.beside(site, nu, 1) + 9 * mu;
            double trace = 0;
            for (int k = 0; k < 9; ++k)
              trace += (row_times(along_mu, k / 3, false, then_nu + k % 3, 3) *
                        Kokkos::conj(row_times(u.at(site) + 9 * nu, k / 3, false, then_mu + k % 3, 3)))
                           .real();
            sum.term[mu * (mu - 1) / 2 + nu] += trace;
          }
        }
      });
  double const traces = 3 * domain_.partition.volume();
  Observables means{.link_trace = sums.term[planes] / (directions * traces)};
  for (int plane = 0; plane < planes; ++plane) {
    means.planes[plane] = sums.term[plane] / traces;
    (second_of_plane(plane) == 3 ? means.temporal : means.spatial) += sums.term[plane];
  }
  means.spatial /= 3 * traces;
  means.temporal /= 3 * traces;
  means.plaquette = (means.spatial + means.temporal) / 2;
  return means;
}

}  // namespace granary::wilson
