#include "core/wilson/detail/quarks.hpp"

#include "core/runtime/device/random.hpp"

namespace granary::wilson {

using namespace runtime;

namespace detail {

/// to = from + step (H - 2 n) from, where H sums the covariant hops along the n directions other than `unsmeared`.
/// A site has `Width` numbers, among which the three of a colour vector are `Stride` apart.
template <int Width, int Stride>
void smear_once(Gauge const& gauge, Complex* to, Padded const& from, double step, int unsmeared) {
  Padded const u = gauge.links();
  gauge.domain().for_sites(
      "smear", KOKKOS_LAMBDA(Index site) {
        Complex const* const here = from.at(site);
        Complex change[Width];
        for (int mu = 0; mu < directions; ++mu) {
          if (mu == unsmeared) continue;
          Complex const* const link_below = u.beside(site, mu, -1) + 9 * mu;
          Complex const* const above = from.beside(site, mu, 1);
          Complex const* const below = from.beside(site, mu, -1);
          for (int k = 0; k < Width; ++k) {
            int const colour = k / Stride % colours;
            int const vector = k - colour * Stride;
            change[k] += row_times(u.at(site) + 9 * mu, colour, false, above + vector, Stride) +
                         row_times(link_below, colour, true, below + vector, Stride) - 2.0 * here[k];
          }
        }
        for (int k = 0; k < Width; ++k) to[Width * site + k] = here[k] + step * change[k];
      });
}

/// Leaves another View in `field`. Collective.
template <int Width, int Stride>
void smear(Context const& context, Gauge const& gauge, Vector<Complex>& field, Smearing const& smearing,
           Progress const& progress) {
  if (smearing.steps == 0) return;
  auto const steps = static_cast<double>(smearing.steps);
  Vector<Complex> next = gauge.domain().field("smeared", Width);
  Padder padder(gauge.domain(), Width);
  for (Index step = 0; step < smearing.steps; ++step) {
    stop_if_signalled(context);
    progress(static_cast<double>(step) / steps);
    smear_once<Width, Stride>(gauge, next.data(), padder.pad(field.data()),
                              smearing.width * smearing.width / (4 * steps), smearing.unsmeared);
    std::swap(field, next);
  }
  gauge.domain().exec.fence();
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

void stop_if_signalled(Context const& context) {
  if (context.purpose != Purpose::solve) return;
  if (int const signal = context.stop_signal(); signal != 0) throw Interrupted(signal);
}

Vector<Complex> make_source(Context const& context, Gauge const& gauge, Source const& source) {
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
  detail::smear<9, colours>(context, gauge, field, source.smearing, context.progress_of("smearing a source"));
  return field;
}

std::vector<double> source_correlator(Domain const& domain, Complex const* source) {
  Correlator correlator(domain);
  correlator.add(source, 9);
  auto slices = correlator.slices();
  for (double& slice : slices) slice *= spins;
  return slices;
}

std::shared_ptr<QuarkField> make_quark_field(Domain const& domain) {
  auto field = std::make_shared<QuarkField>();
  domain.ranks.together([&] {
    try {
      for (auto& column : field->columns) column.resize(Index{2} * spinor_width * domain.sites.count);
    } catch (std::bad_alloc const&) {
      throw TooLarge("the host's memory has no room for another propagator");
    }
  });
  return field;
}

void upload_column(Domain const& domain, QuarkField const& field, int column, Complex* spinor) {
  upload<double>(domain.exec, field.columns[column], reinterpret_cast<double*>(spinor));
}

void download_column(Domain const& domain, Complex const* spinor, QuarkField& field, int column) {
  download<double>(domain.exec, reinterpret_cast<double const*>(spinor), field.columns[column]);
}

std::shared_ptr<QuarkField const> smear_sink(Context const& context, Gauge const& gauge, QuarkField const& field,
                                             Smearing const& smearing, int decay) {
  Domain const& domain = gauge.domain();
  auto const smeared = make_quark_field(domain);
  Vector<Complex> spinor = domain.field("sink", spinor_width);
  Correlator correlator(domain);
  for (int column = 0; column < source_columns; ++column) {
    upload_column(domain, field, column, spinor.data());
    detail::smear<spinor_width, 1>(context, gauge, spinor, smearing, [&](double done) {
      context.progress("smearing a sink", (column + done) / source_columns);
    });
    correlator.add(spinor.data(), spinor_width);
    download_column(domain, spinor.data(), *smeared, column);
  }
  smeared->correlator = correlator.slices(decay);
  return smeared;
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

std::vector<double> Correlator::slices(int direction) const {
  Sites const& sites = domain_.sites;
  std::vector<double> sums(sites.whole[direction]);
  auto const density = to_host(domain_.exec, density_);
  for (int site = 0; site < sites.count; ++site)
    sums[sites.start[direction] + coordinate(sites, site, direction)] += density[site];
  domain_.ranks.sum(sums);
  return sums;
}

Verifier::Verifier(Gauge const& gauge, Hops const& hops)
    : gauge_(gauge), hops_(hops), padder_(gauge.domain(), spinor_width) {}

Check Verifier::compare(double diagonal, double factor, Complex const* x, Complex const* b, double* density) {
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
        double residual = 0;
        for (int k = 0; k < spinor_width; ++k) {
          Complex const wanted = b[site * spinor_width + k];
          residual += norm(wanted - diagonal * psi.at(site)[k] - factor * hopped[k]);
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
  return {std::sqrt(sums.term[0] / sums.term[1]),
          8 * std::numeric_limits<double>::epsilon() * size * std::sqrt(sums.term[2] / sums.term[1])};
}

}  // namespace granary::wilson
