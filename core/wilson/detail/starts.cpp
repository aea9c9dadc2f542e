#include "core/wilson/detail/starts.hpp"

#include <numbers>

#include "core/runtime/device/random.hpp"
#include "core/wilson/detail/colour.hpp"

namespace granary::wilson {

using namespace runtime;

namespace detail {

constexpr double full_turn = 2 * std::numbers::pi;

KOKKOS_INLINE_FUNCTION Complex polar(double radius, double angle) {
  return {radius * ::cos(angle), radius * ::sin(angle)};
}

/// One site's share of Chroma's random numbers. They come from one multiplicative sequence modulo 2^47, which gives a
/// number to each site of the lattice in turn, skips one, and goes round again.
class ChromaNumbers {
 public:
  /// After `rounds` numbers of this site.
  KOKKOS_INLINE_FUNCTION ChromaNumbers(std::uint64_t seed, Index site, Index volume, int rounds)
      : round_(multiplier_to(volume + 1)), state_(seed * multiplier_to(site + 1 + rounds * (volume + 1))) {}

  /// From 0 to 1, with the digits of f32.
  KOKKOS_INLINE_FUNCTION double next() {
    constexpr std::uint64_t modulus = std::uint64_t{1} << 47;
    auto const number = static_cast<float>(static_cast<double>(state_ % modulus) / modulus);
    state_ *= round_;
    return number;
  }

 private:
  KOKKOS_INLINE_FUNCTION static std::uint64_t multiplier_to(Index exponent) {
    std::uint64_t square = ((std::uint64_t{1222} * 4096 + 1498) * 4096 + 712) * 4096 + 1645;
    std::uint64_t product = 1;
    for (; exponent > 0; exponent /= 2, square *= square)
      if (exponent % 2 == 1) product *= square;
    return product;
  }

  std::uint64_t round_, state_;
};

constexpr int numbers_of_weak_link = 6, numbers_of_disordered_link = 36;

/// A product of one element of each subgroup, each within a small angle of a fixed one.
KOKKOS_INLINE_FUNCTION ColourMatrix weak_link(ChromaNumbers numbers) {
  constexpr double widest = 0.02 * full_turn;
  ColourMatrix link = ColourMatrix::identity();
  for (int subgroup = 0; subgroup < 3; ++subgroup) {
    Complex const p = polar(::sqrt(0.5), widest * numbers.next());
    Complex const q = polar(::sqrt(0.5), widest * numbers.next());
    link = link * Subgroup(subgroup).element({p.real(), q.imag()}, {q.real(), p.imag()});
  }
  return link;
}

/// The exponential of a normal matrix's part in the algebra. Chroma draws two complex numbers for each entry, all the
/// radii first, and uses only their real parts. Its series is cut short, which shows in the result.
KOKKOS_INLINE_FUNCTION ColourMatrix disordered_link(ChromaNumbers numbers) {
  ColourMatrix normal;
  for (Complex& entry : normal.at) {
    entry = ::sqrt(-2 * ::log(numbers.next()));
    numbers.next();
  }
  for (Complex& entry : normal.at) {
    entry = polar(entry.real(), full_turn * numbers.next());
    numbers.next();
  }
  return reunitarized(exponential_series(traceless_part(antihermitian_part(normal))));
}

KOKKOS_INLINE_FUNCTION ColourMatrix rough_link(double roughness, std::uint32_t seed, Index site, int mu) {
  ColourMatrix link = ColourMatrix::identity();
  for (int k = 0; k < 6; ++k) {
    auto const drawn = uniform_pair(seed, site, 6 * mu + k);
    link.at[k] += polar(roughness * ::sqrt(-2 * ::log(drawn.first)), full_turn * drawn.second);
  }
  return with_orthonormal_rows(link);
}

}  // namespace detail

void draw_links(Domain const& domain, Complex* links, Start const& start) {
  using namespace detail;
  Sites const sites = domain.sites;
  Index const volume = volume_of(domain.partition.extents());
  Start const from = start;
  Kokkos::parallel_for(
      "granary::wilson::draw_links", Range(domain.exec, 0, Index{directions} * sites.count), KOKKOS_LAMBDA(Index item) {
        Index const site = global_site(sites, static_cast<int>(item / directions));
        int const mu = static_cast<int>(item % directions);
        ColourMatrix link = ColourMatrix::identity();
        if (from.kind == Start::weak) link = weak_link({from.seed, site, volume, mu * numbers_of_weak_link});
        if (from.kind == Start::disordered)
          link = disordered_link({from.seed, site, volume, mu * numbers_of_disordered_link});
        if (from.kind == Start::rough)
          link = rough_link(from.roughness, static_cast<std::uint32_t>(from.seed), site, mu);
        link.store(links + 9 * item);
      });
}

}  // namespace granary::wilson
