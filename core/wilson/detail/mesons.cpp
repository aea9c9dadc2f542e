#include "core/wilson/detail/mesons.hpp"

#include <cmath>
#include <numbers>

namespace granary::wilson {

using namespace runtime;

namespace detail {

/// G_n = g0^a g1^b g2^c g3^d, where n = a + 2b + 4c + 8d. Row s has its one entry in column s ^ spin_flip(n).
KOKKOS_FORCEINLINE_FUNCTION int spin_flip(int gamma) {
  return ((gamma ^ (gamma >> 1)) & 1) * 3 ^ (((gamma >> 2) ^ (gamma >> 3)) & 1) * 2;
}

/// That entry.
Complex gamma_entry(int gamma, int row) {
  Complex const i(0, 1);
  Complex const entries[directions][spins] = {{i, i, -i, -i}, {-1, 1, 1, -1}, {i, -i, -i, i}, {1, 1, 1, 1}};
  Complex product = 1;
  for (int mu = 0; mu < directions; ++mu) {
    if ((gamma >> mu) % 2 == 0) continue;
    product *= entries[mu][row];
    row ^= spin_flip(1 << mu);
  }
  return product;
}

/// By gamma, sink spin and source spin of the second propagator: what the four gamma matrices make of its term.
std::vector<Complex> spin_weights() {
  std::vector<Complex> weights;
  for (int gamma = 0; gamma < meson_count; ++gamma)
    for (int sink = 0; sink < spins; ++sink)
      for (int source = 0; source < spins; ++source) {
        double const gamma_fives = (sink < 2) == (source < 2) ? 1 : -1;
        weights.push_back(gamma_fives * gamma_entry(gamma, sink) * gamma_entry(gamma, source ^ spin_flip(gamma)));
      }
  return weights;
}

/// Adds the terms of one source colour to the traces, which lie by gamma and site. The propagators' columns lie by
/// source spin.
void add_traces(Domain const& domain, Complex* traces, Complex const* first, Complex const* second,
                Complex const* weights) {
  Index const sites = domain.sites.count;
  Kokkos::parallel_for(
      "granary::wilson::contract_mesons", Range(domain.exec, 0, sites * meson_count), KOKKOS_LAMBDA(Index item) {
        Index const site = item / meson_count;
        int const gamma = static_cast<int>(item % meson_count);
        int const flip = spin_flip(gamma);
        Complex trace = 0;
        for (int source = 0; source < spins; ++source)
          for (int sink = 0; sink < spins; ++sink) {
            Complex const* const quark =
                first + ((source ^ flip) * sites + site) * spinor_width + colours * (sink ^ flip);
            Complex const* const antiquark = second + (source * sites + site) * spinor_width + colours * sink;
            Complex sum = 0;
            for (int colour = 0; colour < colours; ++colour) sum += Kokkos::conj(antiquark[colour]) * quark[colour];
            trace += weights[(gamma * spins + sink) * spins + source] * sum;
          }
        traces[gamma * sites + site] += trace;
      });
}

/// A team sums one of the fields over one slice, with the phases.
struct SumSlices {
  Sites sites;
  int direction;
  Complex const* fields;
  Complex const* phases;  ///< by the sites of a slice
  Complex* sums;          ///< by field and slice

  KOKKOS_INLINE_FUNCTION void operator()(Team const& team) const {
    int const extent = sites.extent[direction];
    int const stride = sites.stride[direction];
    int const slice = team.league_rank() % extent;
    Complex const* const field = fields + Index{team.league_rank() / extent} * sites.count;
    double real = 0;
    double imaginary = 0;
    for_items(team, sites.count / extent, [&](int k) {
      Complex const term = phases[k] * field[(k / stride * extent + slice) * stride + k % stride];
      real += term.real();
      imaginary += term.imag();
    });
    team.team_reduce(Kokkos::Sum<double>(real));
    team.team_reduce(Kokkos::Sum<double>(imaginary));
    if (team.team_rank() == 0) sums[team.league_rank()] = Complex(real, imaginary);
  }
};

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

/// By gamma and site. The device holds one source colour of the propagators at a time.
Vector<Complex> meson_traces(Context const& context, Domain const& domain, QuarkField const& first,
                             QuarkField const& second) {
  Index const sites = domain.sites.count;
  auto traces = zeros<Complex>(domain.exec, "granary::wilson::traces", meson_count * sites);
  auto const weights = to_device(domain.exec, "granary::wilson::spin_weights", spin_weights());
  auto const quark = domain.field("quark", spins * spinor_width);
  auto const antiquark = &first == &second ? quark : domain.field("antiquark", spins * spinor_width);
  for (int colour = 0; colour < colours; ++colour) {
    stop_if_signalled(context);
    for (int spin = 0; spin < spins; ++spin) {
      Index const start = spin * sites * spinor_width;
      upload_column(domain, first, colours * spin + colour, quark.data() + start);
      if (&first != &second) upload_column(domain, second, colours * spin + colour, antiquark.data() + start);
    }
    add_traces(domain, traces.data(), quark.data(), antiquark.data(), weights.data());
  }
  domain.exec.fence();
  return traces;
}

}  // namespace detail

Mesons contract_mesons(Context const& context, Domain const& domain, QuarkField const& first, QuarkField const& second,
                       Source const& source, std::vector<MomentumClass> const& momenta) {
  Sites const& sites = domain.sites;
  int const own_slices = sites.extent[source.decay];
  auto const traces = detail::meson_traces(context, domain, first, second);
  auto const phases = allocate<Vector<Complex>>("granary::wilson::phases", sites.face(source.decay));
  auto const sums = allocate<Vector<Complex>>("granary::wilson::slice_sums", meson_count * own_slices);
  int const threads = on_gpu ? smaller(256, limits().team_size) : 1;

  Mesons mesons{{}, sites.whole[source.decay]};
  for (MomentumClass const& group : momenta) mesons.momenta.push_back(group.name);
  mesons.values.resize(2 * meson_count * momenta.size() * mesons.slices);
  for (Index p = 0; p < std::ssize(momenta); ++p) {
    stop_if_signalled(context);
    context.progress("contracting mesons", static_cast<double>(p) / static_cast<double>(momenta.size()));
    upload<Complex>(domain.exec, detail::mean_phases(sites, source, momenta[p].members), phases.data());
    Kokkos::parallel_for("granary::wilson::sum_slices", Teams(domain.exec, meson_count * own_slices, threads),
                         detail::SumSlices{sites, source.decay, traces.data(), phases.data(), sums.data()});
    auto const found = to_host(domain.exec, sums);
    for (int k = 0; k < meson_count * own_slices; ++k) {
      Index const slice = sites.start[source.decay] + k % own_slices;
      Index const distance = (slice - source.position[source.decay] + mesons.slices) % mesons.slices;
      Index const at = mesons.index(k / own_slices, p, distance);
      mesons.values[at] = found[k].real();
      mesons.values[at + 1] = found[k].imag();
    }
  }
  domain.ranks.sum(mesons.values);
  return mesons;
}

}  // namespace granary::wilson
