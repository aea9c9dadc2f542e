#include "core/wilson/detail/gauge.hpp"

#include <numbers>

#include "core/runtime/device/random.hpp"
#include "core/wilson/host/third_row.hpp"

namespace granary::wilson {

using namespace runtime;

namespace detail {

KOKKOS_INLINE_FUNCTION void normalize(Complex* row) {
  double const scale = 1 / ::sqrt(norm(row[0]) + norm(row[1]) + norm(row[2]));
  for (int k = 0; k < 3; ++k) row[k] *= scale;
}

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

}  // namespace detail

Gauge::Gauge(Domain const& domain, Complex const* links)
    : domain_(domain),
      padder_(domain, link_width),
      links_(padder_.pad(links)),
      third_row_error_(detail::third_row_error(domain, links)) {}

Observables Gauge::observe() const {
  Padded const u = links_;
  auto const sums = domain_.sum_sites<3>(
      "plaquette", KOKKOS_LAMBDA(Index site, Sums<3> & sum) {
        for (int mu = 0; mu < directions; ++mu) {
          Complex const* const along_mu = u.at(site) + 9 * mu;
          sum.term[2] += along_mu[0].real() + along_mu[4].real() + along_mu[8].real();
          for (int nu = 0; nu < mu; ++nu) {
            // The two ways to the far corner of the square.
            Complex const* const then_nu = u.beside(site, mu, 1) + 9 * nu;
            Complex const* const then_mu = u.beside(site, nu, 1) + 9 * mu;
            double trace = 0;
            for (int k = 0; k < 9; ++k)
              trace += (row_times(along_mu, k / 3, false, then_nu + k % 3, 3) *
                        Kokkos::conj(row_times(u.at(site) + 9 * nu, k / 3, false, then_mu + k % 3, 3)))
                           .real();
            sum.term[mu == 3 ? 1 : 0] += trace;
          }
        }
      });
  double const traces = 3 * domain_.partition.volume();
  double const spatial = sums.term[0] / (3 * traces);
  double const temporal = sums.term[1] / (3 * traces);
  return {(spatial + temporal) / 2, spatial, temporal, sums.term[2] / (directions * traces)};
}

void draw_links(Domain const& domain, Complex* links, double roughness, std::uint32_t seed) {
  Sites const sites = domain.sites;
  double const unit = roughness < infinity ? 1 : 0;
  double const width = roughness < infinity ? roughness : 1;
  constexpr double turn = 2 * std::numbers::pi;
  domain.for_sites(
      "draw_links", KOKKOS_LAMBDA(Index site) {
        for (int mu = 0; mu < directions; ++mu) {
          Complex u[9];
          for (int k = 0; k < 6; ++k) {
            auto const drawn = uniform_pair(seed, global_site(sites, site), 6 * mu + k);
            double const radius = width * ::sqrt(-2 * ::log(drawn.first));
            u[k] = Complex((k % 4 == 0 ? unit : 0) + radius * ::cos(turn * drawn.second),
                           radius * ::sin(turn * drawn.second));
          }
          detail::normalize(u);
          // The second round removes what rounding left of the first row.
          for (int round = 0; round < 2; ++round) {
            Complex overlap = 0;
            for (int k = 0; k < 3; ++k) overlap += Kokkos::conj(u[k]) * u[3 + k];
            for (int k = 0; k < 3; ++k) u[3 + k] -= overlap * u[k];
          }
          detail::normalize(u + 3);
          for (int k = 0; k < 9; ++k) links[site * link_width + 9 * mu + k] = k < 6 ? u[k] : third_row(u, k - 6);
        }
      });
}

}  // namespace granary::wilson
