#include "core/wilson/detail/quarks.hpp"

#include "core/runtime/device/random.hpp"

namespace granary::wilson {

using namespace runtime;

namespace detail {

/// to = from + step (H - 2 n) from, where H sums the covariant hops along the n directions other than `unsmeared`.
void smear(Gauge const& gauge, Complex* to, Padded const& from, double step, int unsmeared) {
  Padded const u = gauge.links();
  gauge.domain().for_sites(
      "smear", KOKKOS_LAMBDA(Index site) {
        Complex const* const here = from.at(site);
        Complex change[9];
        for (int mu = 0; mu < directions; ++mu) {
          if (mu == unsmeared) continue;
          Complex const* const link_below = u.beside(site, mu, -1) + 9 * mu;
          Complex const* const above = from.beside(site, mu, 1);
          Complex const* const below = from.beside(site, mu, -1);
          for (int k = 0; k < 9; ++k)
            change[k] += row_times(u.at(site) + 9 * mu, k / 3, false, above + k % 3, 3) +
                         row_times(link_below, k / 3, true, below + k % 3, 3) - 2.0 * here[k];
        }
        for (int k = 0; k < 9; ++k) to[9 * site + k] = here[k] + step * change[k];
      });
}

/// Component `spin` of gamma_mu v, for four numbers that are three apart.
KOKKOS_FORCEINLINE_FUNCTION Complex gamma_times(int mu, int spin, Complex const* v) {
  Complex const i(0, 1);
  if (mu == 0) return (spin < 2 ? i : -i) * v[3 * (3 - spin)];
  if (mu == 1) return (spin % 3 == 0 ? -1.0 : 1.0) * v[3 * (3 - spin)];
  if (mu == 2) return (spin % 3 == 0 ? i : -i) * v[3 * (spin ^ 2)];
  return v[3 * (spin ^ 2)];
}

}  // namespace detail

Vector<Complex> make_source(Gauge const& gauge, Source const& source) {
  Domain const& domain = gauge.domain();
  Sites const sites = domain.sites;
  Index point = 0;
  for (int mu = directions - 1; mu >= 0; --mu) point = point * sites.whole[mu] + source.position[mu];
  Vector<Complex> field = domain.field("source", 9);
  domain.for_sites(
      "point_source", KOKKOS_LAMBDA(Index site) {
        bool const here = global_site(sites, site) == point;
        for (int k = 0; k < 9; ++k) field(9 * site + k) = here && k % 4 == 0 ? 1.0 : 0.0;
      });
  if (source.steps == 0) return field;
  Vector<Complex> next = domain.field("source", 9);
  Padder padder(domain, 9);
  for (Index step = 0; step < source.steps; ++step) {
    detail::smear(gauge, next.data(), padder.pad(field.data()),
                  source.width * source.width / (4 * static_cast<double>(source.steps)), source.unsmeared);
    std::swap(field, next);
  }
  domain.exec.fence();
  return field;
}

void source_column(Domain const& domain, Complex* spinor, Complex const* source, int column) {
  domain.for_sites(
      "source_column", KOKKOS_LAMBDA(Index site) {
        for (int k = 0; k < spinor_width; ++k)
          spinor[site * spinor_width + k] =
              k / 3 == column / 3 ? source[9 * site + 3 * (k % 3) + column % 3] : Complex();
      });
}

void draw_odd_spinor(Domain const& domain, Complex* spinor, std::uint32_t seed) {
  Sites const sites = domain.sites;
  domain.for_sites(
      "draw_spinor", KOKKOS_LAMBDA(Index site) {
        int parity = 0;
        for (int mu = 0; mu < directions; ++mu) parity ^= coordinate(sites, site, mu) & 1;
        Index const item = global_site(sites, site);
        for (int k = 0; k < spinor_width; ++k) {
          auto const drawn = parity == 1 ? uniform_pair(seed, item, k) : UniformPair{0.5, 0.5};
          spinor[site * spinor_width + k] = Complex(drawn.first - 0.5, drawn.second - 0.5);
        }
      });
}

Correlator::Correlator(Domain const& domain)
    : domain_(domain), density_(zeros<double>(domain.exec, "granary::wilson::density", domain.sites.count)) {}

void Correlator::add(Complex const* field, int width) {
  double* const density = density_.data();
  domain_.for_sites(
      "density", KOKKOS_LAMBDA(Index site) {
        double sum = 0;
        for (int k = 0; k < width; ++k) sum += norm(field[site * width + k]);
        density[site] += sum;
      });
}

std::vector<double> Correlator::slices() const {
  Sites const& sites = domain_.sites;
  std::vector<double> sums(sites.whole[3]);
  auto const density = to_host(domain_.exec, density_);
  for (int site = 0; site < sites.count; ++site) sums[sites.start[3] + site / sites.stride[3]] += density[site];
  domain_.ranks.sum(sums);
  return sums;
}

Verifier::Verifier(Gauge const& gauge, Hops const& hops)
    : gauge_(gauge), hops_(hops), padder_(gauge.domain(), spinor_width) {}

Check Verifier::compare(double diagonal, double factor, Complex const* x, Complex const* b) {
  Padded const u = gauge_.links();
  Padded const psi = padder_.pad(x);
  Hops const hops = hops_;
  auto const sums = gauge_.domain().sum_sites<3>(
      "verify", KOKKOS_LAMBDA(Index site, Sums<3> & sum) {
        Complex hopped[spinor_width];
        for (int hop = 0; hop < 2 * directions; ++hop) {
          int const mu = hop / 2;
          int const step = hop % 2 == 0 ? 1 : -1;
          Index const to = u.sites.start[mu] + coordinate(u.sites, site, mu) + step;
          double const weight = hops.weight[mu] * (to < 0 || to == u.sites.whole[mu] ? hops.boundary[mu] : 1);
          Complex const* const link = (step > 0 ? u.at(site) : u.beside(site, mu, -1)) + 9 * mu;
          Complex const* const there = psi.beside(site, mu, step);
          Complex moved[spinor_width];
          GRANARY_UNROLL
          for (int k = 0; k < spinor_width; ++k) moved[k] = row_times(link, k % 3, step < 0, there + k / 3 * 3, 1);
          GRANARY_UNROLL
          for (int k = 0; k < spinor_width; ++k)
            hopped[k] +=
                weight * (moved[k] - static_cast<double>(step) * detail::gamma_times(mu, k / 3, moved + k % 3));
        }
        for (int k = 0; k < spinor_width; ++k) {
          Complex const wanted = b[site * spinor_width + k];
          sum.term[0] += norm(wanted - diagonal * psi.at(site)[k] - factor * hopped[k]);
          sum.term[1] += norm(wanted);
          sum.term[2] += norm(psi.at(site)[k]);
        }
      });
  if (sums.term[1] == 0 && sums.term[2] == 0) return {};
  // The norm of the operator is at most this, for unitary links.
  double size = std::abs(diagonal);
  for (double const weight : hops.weight) size += 2 * std::abs(factor) * weight;
  return {std::sqrt(sums.term[0] / sums.term[1]),
          8 * std::numeric_limits<double>::epsilon() * size * std::sqrt(sums.term[2] / sums.term[1])};
}

}  // namespace granary::wilson
