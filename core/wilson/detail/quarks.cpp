#include "core/wilson/detail/quarks.hpp"

#include "core/runtime/device/huge_pages.hpp"
#include "core/runtime/device/random.hpp"
#include "core/wilson/detail/slices.hpp"

namespace granary::wilson {

using namespace runtime;

namespace detail {

/// They share the loads of the links, and need no more memory than a solver for one right-hand side.
constexpr int columns_smeared_together = 4;

/// A sum of covariant hops, and of the field itself.
struct HopWeights {
  double here = 0;
  double up[directions] = {}, down[directions] = {};
};

/// Applies it to each of a field's colour vectors. A site has the first colour of all its vectors, then the second and
/// the third, so that neighbouring threads read neighbouring numbers.
template <int Vectors>
void hop_colours(Gauge const& gauge, Complex* to, Padded const& field, HopWeights const& given) {
  Padded const u = gauge.links();
  Padded const from = field;
  HopWeights const weights = given;
  // A thread loads a link once for as many vectors as its registers or its cache hold.
  constexpr int threads_of_site = on_gpu && Vectors % 4 == 0 ? Vectors / 4 : 1;
  constexpr int count = Vectors / threads_of_site;
  Kokkos::parallel_for(
      "granary::wilson::smear",
      as_kernel_argument(Range(gauge.domain().exec, 0, Index{threads_of_site} * u.sites.count)),
      KOKKOS_LAMBDA(Index item) {
        auto const site = static_cast<int>(item / threads_of_site);
        auto const first = static_cast<int>(item % threads_of_site);
        Complex sum[colours * count];
        GRANARY_UNROLL
        for (int k = 0; k < colours * count; ++k) sum[k] = weights.here * from.at(site)[first + k * threads_of_site];
        GRANARY_UNROLL
        for (int hop = 0; hop < 2 * directions; ++hop) {
          int const mu = hop / 2;
          bool const down = hop % 2 == 1;
          double const weight = down ? weights.down[mu] : weights.up[mu];
          if (weight == 0) continue;
          Complex const* const link = (down ? u.beside(site, mu, -1) : u.at(site)) + 9 * mu;
          Complex const* const there = from.beside(site, mu, down ? -1 : 1) + first;
          for (int row = 0; row < colours; ++row)
            for (int k = 0; k < count; ++k)
              sum[row * count + k] += weight * row_times(link, row, down, there + k * threads_of_site, Vectors);
        }
        GRANARY_UNROLL
        for (int k = 0; k < colours * count; ++k) to[Index{site} * from.width + first + k * threads_of_site] = sum[k];
      });
}

/// Smears and displaces fields that have so many colour vectors for each site.
template <int Vectors>
class Smearer {
 public:
  Smearer(Context const& context, Gauge const& gauge)
      : context_(context),
        gauge_(gauge),
        spare_(gauge.domain().field("smeared", colours * Vectors)),
        padder_(gauge.domain(), colours * Vectors) {}

  /// Leaves another View in `field`. Collective.
  void apply(Vector<Complex>& field, Smearing const& smearing, Progress const& progress) {
    Displacement const& displacement = smearing.displacement;
    HopWeights shift;
    (displacement.length > 0 ? shift.up : shift.down)[displacement.direction] = 1;
    HopWeights gaussian{1};
    for (int mu = 0; mu < directions && smearing.steps > 0; ++mu) {
      if (mu == smearing.unsmeared) continue;
      gaussian.up[mu] = gaussian.down[mu] = smearing.width * smearing.width / (4 * static_cast<double>(smearing.steps));
      gaussian.here -= 2 * gaussian.up[mu];
    }
    Index const shifts = std::abs(displacement.length);
    Index const steps = smearing.steps + shifts;
    for (Index step = 0; step < steps; ++step) {
      stop_if_signalled(context_);
      progress(static_cast<double>(step) / static_cast<double>(steps));
      bool const displaces = displacement.first ? step < shifts : step >= smearing.steps;
      hop_colours<Vectors>(gauge_, spare_.data(), padder_.pad(field.data()), displaces ? shift : gaussian);
      std::swap(field, spare_);
    }
    gauge_.domain().exec.fence();
  }

 private:
  Context const& context_;
  Gauge const& gauge_;
  Vector<Complex> spare_;
  Padder padder_;
};

/// Copies between `count` columns of a propagator and a field that has those alone. That has its colours fastest, as a
/// spinor does, or with `by_colour` slowest.
void copy_columns(Domain const& domain, Complex* columns, Complex* part, int count, bool by_colour, bool to_part) {
  int const width = count * spinor_width;
  int const vectors = count * spins;
  Kokkos::parallel_for(
      "granary::wilson::copy_columns", Range(domain.exec, 0, Index{width} * domain.sites.count),
      KOKKOS_LAMBDA(Index item) {
        auto const k = static_cast<int>(item % width);
        Complex& entry = columns[item / width * quark_width + (by_colour ? k % vectors * colours + k / vectors : k)];
        if (to_part) {
          part[item] = entry;
        } else {
          entry = part[item];
        }
      });
}

/// Files have each site's numbers by sink spin, source spin, sink colour and source colour.
void reorder(Domain const& domain, Complex* own, Vector<Complex> const& as_in_files, bool to_own) {
  Kokkos::parallel_for(
      "granary::wilson::reorder_propagator", Range(domain.exec, 0, as_in_files.size()), KOKKOS_LAMBDA(Index item) {
        auto const k = static_cast<int>(item % quark_width);
        int const spin_pair = k / 9;
        int const colour_pair = k % 9;
        Complex& entry =
            own[item - k +
                quark_index(spin_pair / spins, spin_pair % spins, colour_pair / colours, colour_pair % colours)];
        if (to_own) {
          entry = as_in_files(item);
        } else {
          as_in_files(item) = entry;
        }
      });
}

template <class View>
std::shared_ptr<void> quark_memory(Domain const& domain) {
  auto const view = std::make_shared<View>(
      allocate_on_huge_pages<View>("granary::wilson::propagator", Index{quark_width} * domain.sites.count));
  return {view, view->data()};
}

}  // namespace detail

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
  if (!source.smearing.is_idle())
    detail::Smearer<colours>(context, gauge).apply(field, source.smearing, context.progress_of("smearing a source"));
  return field;
}

std::vector<double> source_correlator(Domain const& domain, Complex const* source) {
  Correlator correlator(domain);
  correlator.add(source, 9);
  auto slices = correlator.slices();
  for (double& slice : slices) slice *= spins;
  return slices;
}

std::shared_ptr<QuarkField> make_quark_field(Domain const& domain, bool on_device) {
  auto field = std::make_shared<QuarkField>();
  domain.ranks.together([&] {
    try {
      field->numbers = on_device ? detail::quark_memory<Vector<Complex>>(domain)
                                 : detail::quark_memory<Kokkos::View<Complex*, PinnedSpace>>(domain);
    } catch (ResourceError const&) {
      throw TooLarge("the memory has no room for another propagator");
    }
  });
  return field;
}

void take_column(Domain const& domain, Complex* spinor, QuarkField const& field, int column) {
  detail::copy_columns(domain, numbers_of(field) + column * spinor_width, spinor, 1, false, true);
}

void put_column(Domain const& domain, QuarkField& field, Complex* spinor, int column) {
  detail::copy_columns(domain, numbers_of(field) + column * spinor_width, spinor, 1, false, false);
}

void upload_sites(Domain const& domain, QuarkField& field, Index first, std::span<double const> numbers) {
  auto const staged = allocate<Vector<Complex>>("granary::wilson::staged_sites", numbers.size() / 2);
  upload<double>(domain.exec, numbers, reinterpret_cast<double*>(staged.data()));
  detail::reorder(domain, numbers_of(field) + first * quark_width, staged, true);
  domain.exec.fence();
}

void download_sites(Domain const& domain, QuarkField const& field, Index first, std::span<double> numbers) {
  auto const staged = allocate<Vector<Complex>>("granary::wilson::staged_sites", numbers.size() / 2);
  detail::reorder(domain, numbers_of(field) + first * quark_width, staged, false);
  download<double>(domain.exec, reinterpret_cast<double const*>(staged.data()), numbers);
}

std::vector<double> quark_correlator(Domain const& domain, QuarkField const& field, int direction) {
  Correlator correlator(domain);
  correlator.add(numbers_of(field), quark_width);
  return correlator.slices(direction);
}

void smear_sink(Context const& context, Gauge const& gauge, QuarkField& smeared, QuarkField const& field,
                Smearing const& smearing) {
  constexpr int together = detail::columns_smeared_together;
  Domain const& domain = gauge.domain();
  Vector<Complex> part = domain.field("sink", together * spinor_width);
  detail::Smearer<together * spins> smearer(context, gauge);
  for (int first = 0; first < source_columns; first += together) {
    detail::copy_columns(domain, numbers_of(field) + first * spinor_width, part.data(), together, true, true);
    smearer.apply(part, smearing, [&](double done) {
      context.progress("smearing a sink", (first + together * done) / source_columns);
    });
    detail::copy_columns(domain, numbers_of(smeared) + first * spinor_width, part.data(), together, true, false);
  }
  domain.exec.fence();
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
  auto const own = sum_own_slices<double>(domain_, direction, density_.data(), 1);
  for (int slice = 0; slice < sites.extent[direction]; ++slice)
    sums[sites.start[direction] + slice] = own[slice].real();
  domain_.ranks.sum(sums);
  return sums;
}

}  // namespace granary::wilson
