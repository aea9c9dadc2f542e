#include "core/wilson/detail/contraction.hpp"

#include <cmath>
#include <numbers>

#include "core/wilson/detail/site_products.hpp"
#include "core/wilson/detail/slices.hpp"

namespace granary::wilson {

using namespace runtime;

namespace {

/// By correlator and site.
Vector<Complex> hadron_densities(Context const& context, Gauge const& gauge,
                                 std::array<QuarkField const*, 2> const& pair, HadronTerms const& table) {
  Domain const& domain = gauge.domain();
  Exec const& exec = domain.exec;
  int const sites = domain.sites.count;
  std::array<Padded, 2> quarks;
  std::array<std::optional<Padder>, 2> padders;
  for (int k = 0; k < 2; ++k) quarks[k] = {domain.sites, quark_width, numbers_of(*pair[k])};
  for (Operand const& operand : table.operands)
    if (int const k = operand.second ? 1 : 0; operand.mu != Operand::here && !padders[k])
      quarks[k] = padders[k].emplace(domain, quark_width).pad(quarks[k].own);

  auto const products = to_device(exec, "granary::wilson::colour_products", table.products);
  auto const terms = to_device(exec, "granary::wilson::hadron_terms", table.terms);
  auto const first_term = to_device(exec, "granary::wilson::first_terms", table.first_term);
  int const matrix_numbers = quark_width * static_cast<int>(table.operands.size());
  int const product_count = static_cast<int>(table.products.size());
  Index const reals = 2 * round_up(smaller(sites, Stretch::most_sites), Stretch::block);
  auto const scratch = zeros<double>(exec, "granary::wilson::stretch", reals * (matrix_numbers + product_count));
  Stretch const matrices{scratch.data(), matrix_numbers};
  Stretch const multiplied{scratch.data() + reals * matrix_numbers, product_count};

  auto const densities = domain.field("hadron_densities", table.correlators());
  for (int first = 0; first < sites; first += Stretch::most_sites) {
    if (first % (64 * Stretch::most_sites) == 0) {
      stop_if_signalled(context);
      context.progress("contracting hadrons", static_cast<double>(first) / sites);
    }
    int const count = smaller(sites - first, Stretch::most_sites);
    int first_number = 0;
    for (Operand const& operand : table.operands) {
      Kokkos::parallel_for(
          "granary::wilson::gather_quarks", as_kernel_argument(Range(exec, 0, 9 * count)),
          GatherOperand{quarks[operand.second ? 1 : 0], gauge.links(), operand.mu, first, matrices, first_number});
      first_number += quark_width;
    }
    Kokkos::parallel_for("granary::wilson::multiply_colours", Range(exec, 0, Stretch::items(count, product_count)),
                         MultiplyColours{matrices, multiplied, products.data()});
    Kokkos::parallel_for("granary::wilson::add_products", Range(exec, 0, Stretch::items(count, table.correlators())),
                         AddProducts{multiplied, terms.data(), first_term.data(), table.correlators(), count,
                                     densities.data() + first, sites});
  }
  exec.fence();
  return densities;
}

/// The mean of exp(i p . (x - source)) over the momenta, on this rank's part of a slice.
std::vector<Complex> mean_phases(Sites const& sites, Source const& source, std::vector<Momentum> const& momenta) {
  std::vector<Complex> phases(sites.face(source.decay));
  for (Momentum const& momentum : momenta) {
    std::array<std::vector<Complex>, 3> along;
    for (int k = 0; k < 3; ++k) {
      int const mu = k < source.decay ? k : k + 1;
      for (int x = 0; x < sites.extent[mu]; ++x) {
        auto const turns = static_cast<double>(momentum[k] * (sites.start[mu] + x - source.position[mu]));
        double const angle = 2 * std::numbers::pi * turns / static_cast<double>(sites.whole[mu]);
        along[k].emplace_back(std::cos(angle), std::sin(angle));
      }
    }
    auto phase = phases.begin();
    for (Complex const& slowest : along[2])
      for (Complex const& middle : along[1])
        for (Complex const& fastest : along[0])
          *phase++ += slowest * middle * fastest / static_cast<double>(momenta.size());
  }
  return phases;
}

/// Projects `count` densities on the momenta. Collective.
Hadrons project_on_momenta(Context const& context, Domain const& domain, Complex const* densities, int count,
                           Source const& source, std::vector<MomentumClass> const& momenta) {
  Sites const& sites = domain.sites;
  int const own_slices = sites.extent[source.decay];
  auto const phases = allocate<Vector<Complex>>("granary::wilson::phases", sites.face(source.decay));
  Hadrons hadrons{std::ssize(momenta), sites.whole[source.decay]};
  hadrons.values.resize(hadrons.index(count, 0, 0));
  for (Index p = 0; p < hadrons.momenta; ++p) {
    stop_if_signalled(context);
    context.progress("projecting hadrons on momenta", static_cast<double>(p) / static_cast<double>(momenta.size()));
    upload<Complex>(domain.exec, mean_phases(sites, source, momenta[p].members), phases.data());
    auto const found = sum_own_slices(domain, source.decay, densities, count, phases.data());
    for (int k = 0; k < count * own_slices; ++k) {
      Index const slice = sites.start[source.decay] + k % own_slices;
      Index const distance = (slice - source.position[source.decay] + hadrons.slices) % hadrons.slices;
      Index const at = hadrons.index(k / own_slices, p, distance);
      hadrons.values[at] = found[k].real();
      hadrons.values[at + 1] = found[k].imag();
    }
  }
  domain.ranks.sum(hadrons.values);
  return hadrons;
}

/// Undoes the sign that an antiperiodic boundary gives to three quarks, and averages each baryon with its image in
/// time. The images follow the baryons in `found`.
Hadrons finished_baryons(Hadrons const& found, Index source_slice, SpectrumRequest const& request) {
  Index const slices = found.slices;
  Hadrons baryons{found.momenta, slices};
  double const across = request.antiperiodic ? -1 : 1;
  for (int baryon = 0; baryon < baryon_count; ++baryon)
    for (Index p = 0; p < found.momenta; ++p)
      for (Index t = 0; t < slices; ++t)
        for (int part = 0; part < 2; ++part) {
          double value = (source_slice + t < slices ? 1 : across) * found.values[found.index(baryon, p, t) + part];
          if (request.time_reversal) {
            double const image = found.values[found.index(baryon_count + baryon, p, (slices - t) % slices) + part];
            value = (value + (t <= source_slice ? 1 : across) * image) / 2;
          }
          baryons.values.push_back(value);
        }
  return baryons;
}

std::vector<std::vector<double>> real_parts(Hadrons const& at_rest) {
  std::vector<std::vector<double>> parts(at_rest.count());
  for (Index k = 0; k < at_rest.count(); ++k)
    for (Index t = 0; t < at_rest.slices; ++t) parts[k].push_back(at_rest.values[at_rest.index(k, 0, t)]);
  return parts;
}

}  // namespace

Spectrum contract(Context const& context, Gauge const& gauge, QuarkField const& first, QuarkField const& second,
                  Source const& source, SpectrumRequest const& request) {
  Spectrum spectrum;
  for (MomentumClass const& group : request.momenta) spectrum.momenta.push_back(group.name);
  HadronTerms const table = hadron_terms(request, source.decay, &first == &second);
  if (table.correlators() == 0) return spectrum;
  auto const densities = hadron_densities(context, gauge, {&first, &second}, table);
  Complex const* unused = densities.data();
  auto const project_next = [&](int count, std::vector<MomentumClass> const& momenta) {
    Hadrons hadrons = project_on_momenta(context, gauge.domain(), unused, count, source, momenta);
    unused += Index{count} * gauge.domain().sites.count;
    return hadrons;
  };
  if (request.mesons) spectrum.mesons = project_next(meson_count, request.momenta);
  if (request.baryons)
    spectrum.baryons = finished_baryons(project_next((request.time_reversal ? 2 : 1) * baryon_count, request.momenta),
                                        source.position[source.decay], request);
  if (request.currents) {
    auto const at_rest = momenta_up_to(0, false);
    spectrum.vector_currents = real_parts(project_next(vector_current_count, at_rest));
    spectrum.axial_currents = real_parts(project_next(axial_current_count, at_rest));
  }
  return spectrum;
}

}  // namespace granary::wilson
