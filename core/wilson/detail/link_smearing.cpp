#include "core/wilson/detail/link_smearing.hpp"

#include <algorithm>
#include <numbers>

#include "core/wilson/detail/signals.hpp"
#include "core/wilson/detail/surroundings.hpp"

namespace granary::wilson {

using namespace runtime;

namespace detail {

/// By site, the sum of the staples around the link along mu.
void sum_staples(Domain const& domain, Complex* staples, Surroundings const& around, int mu,
                 std::array<bool, directions> const& smeared) {
  Surroundings const u = around;
  int planes = 0;
  for (int nu = 0; nu < directions; ++nu) planes |= smeared[nu] && nu != mu ? 1 << nu : 0;
  domain.for_sites(
      "staples", KOKKOS_LAMBDA(int site) {
        Index const start = u.place(site);
        Index const end = start + u.step(site, mu, 1);
        ColourMatrix sum;
        GRANARY_KEEP_ROLLED
        for (int side = 0; side < 2 * directions; ++side) {
          int const nu = side / 2;
          int const sign = side % 2 == 0 ? 1 : -1;
          if ((planes >> nu) % 2 == 1) sum.add(1, u.staple(start, end, mu, nu, sign, u.step(site, nu, sign)));
        }
        sum.store(staples + Index{9} * site);
      });
}

/// Morningstar and Peardon's step: U becomes exp(the part of rho staples U^+ in the algebra) U.
void stout_step(Domain const& domain, Complex* links, int mu, Complex const* staples, double rho) {
  domain.for_sites(
      "stout", KOKKOS_LAMBDA(Index site) {
        Complex* const own = links + site * link_width + 9 * mu;
        ColourMatrix const link = ColourMatrix::from(own);
        ColourMatrix const loops = scaled(rho, ColourMatrix::from(staples + 9 * site)) * adjoint(link);
        (exponential(traceless_part(antihermitian_part(loops))) * link).store(own);
      });
}

/// Raises Re tr(link target^+) as far as each subgroup in turn allows, after Cabibbo and Marinari.
KOKKOS_INLINE_FUNCTION ColourMatrix turned_towards(ColourMatrix link, ColourMatrix const& target) {
  GRANARY_UNROLL
  for (int number = 0; number < 3; ++number) {
    Subgroup const group(number);
    ColourMatrix const v = target * adjoint(link);
    Complex const a = v.at[4 * group.first] + Kokkos::conj(v.at[4 * group.second]);
    Complex const b = v.at[3 * group.first + group.second] - Kokkos::conj(v.at[3 * group.second + group.first]);
    double const length = ::sqrt(norm(a) + norm(b));
    if (length > 1e-10) link = group.element(a / length, b / length) * link;
  }
  return reunitarized(link);
}

/// U becomes the matrix of SU(3) that is nearest to factor U + staples. The search starts from U, and ends on the whole
/// lattice at once, as Chroma's does. The staples are overwritten.
void ape_step(Domain const& domain, Complex* links, int mu, Complex* staples, LinkSmearing const& smearing) {
  double const factor = smearing.factor;
  for (Index sweep = 0; sweep < smearing.most_sweeps; ++sweep) {
    auto const traces = domain.sum_sites<2>(
        "ape", KOKKOS_LAMBDA(Index site, Sums<2> & sum) {
          Complex* const own = links + site * link_width + 9 * mu;
          ColourMatrix const before = ColourMatrix::from(own);
          ColourMatrix target = ColourMatrix::from(staples + 9 * site);
          if (sweep == 0) {
            target.add(factor, before);
            target.store(staples + 9 * site);
          }
          ColourMatrix const after = turned_towards(before, target);
          after.store(own);
          sum.term[0] += overlap(before, target);
          sum.term[1] += overlap(after, target);
        });
    if (!(std::abs(traces.term[1] / traces.term[0] - 1) > smearing.accuracy)) break;
  }
}

void change_links(Context const& context, Domain const& domain, Vector<Complex> const& links,
                  LinkSmearing const& smearing) {
  auto const before = domain.field("unsmeared_links", link_width);
  auto const staples = domain.field("staples", 9);
  for (Index step = 0; step < smearing.steps; ++step) {
    stop_if_signalled(context);
    context.progress("smearing the links", static_cast<double>(step) / static_cast<double>(smearing.steps));
    Kokkos::deep_copy(domain.exec, before, links);
    SurroundedLinks const around(domain, before.data());
    for (int mu = 0; mu < directions; ++mu) {
      if (!smearing.smeared[mu]) continue;
      sum_staples(domain, staples.data(), around.view(), mu, smearing.smeared);
      if (smearing.kind == LinkSmearing::stout) {
        stout_step(domain, links.data(), mu, staples.data(), smearing.factor);
      } else {
        ape_step(domain, links.data(), mu, staples.data(), smearing);
      }
    }
    domain.exec.fence();
  }
}

void change_links(Context const& /*context*/, Domain const& domain, Vector<Complex> const& links, Twist const& twist) {
  for (int mu = 0; mu < directions; ++mu) {
    double const angle = std::numbers::pi * twist.phases[mu] / static_cast<double>(domain.sites.whole[mu]);
    Complex const phase(std::cos(angle), std::sin(angle));
    domain.for_sites(
        "twist", KOKKOS_LAMBDA(Index site) {
          for (int k = 0; k < 9; ++k) links(site * link_width + 9 * mu + k) *= phase;
        });
  }
}

}  // namespace detail

Gauge const& GaugeFields::of(Context const& context, LinkRecipe const& recipe) {
  if (recipe.empty()) return given_.gauge;
  auto const found = std::find_if(kept_.begin(), kept_.end(), [&](Made const& made) { return made.recipe == recipe; });
  if (found != kept_.end()) {
    kept_.splice(kept_.begin(), kept_, found);
    return found->gauge;
  }
  Region const region("granary::wilson::smear_links");
  if (kept_.size() == most_kept) kept_.pop_back();
  Domain const& domain = given_.gauge.domain();
  auto const links = domain.field("changed_links", link_width);
  Kokkos::deep_copy(domain.exec, links, given_.links);
  for (auto const& change : recipe)
    std::visit([&](auto const& how) { detail::change_links(context, domain, links, how); }, change);
  return kept_.emplace_front(recipe, domain, links).gauge;
}

}  // namespace granary::wilson
