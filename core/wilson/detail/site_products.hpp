// The three kernels that evaluate the tables of hadron_terms.hpp on a stretch of sites: one gathers the colour
// matrices, one multiplies them, and one adds up the products.
#pragma once

#include "core/runtime/device/simd.hpp"
#include "core/wilson/detail/hadron_terms.hpp"
#include "core/wilson/detail/quarks.hpp"

namespace granary::wilson {

/// A complex number at each of a vector of sites.
struct SiteNumbers {
  using V = runtime::Simd<double>;
  V re{}, im{};

  KOKKOS_FORCEINLINE_FUNCTION void add_product(SiteNumbers const& a, SiteNumbers const& b) {
    re = re + a.re * b.re - a.im * b.im;
    im = im + a.re * b.im + a.im * b.re;
  }
  KOKKOS_FORCEINLINE_FUNCTION SiteNumbers operator-() const { return {-re, -im}; }
};

/// Complex numbers for a stretch of sites. A few sites make a block, which holds each part of each number for them all.
struct Stretch {
  static constexpr int block = runtime::on_gpu ? 32 : runtime::lanes<double>;
  /// Few enough to stay in a cache.
  static constexpr int most_sites = runtime::on_gpu ? 8192 : 256;
  static constexpr int vectors_in_block = block / runtime::lanes<double>;

  double* data;
  int numbers;  ///< for each site

  /// The real part. The imaginary one is `block` further on.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double* at(int number, int site) const {
    return data + (Index{site / block} * numbers + number) * (2 * block) + site % block;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SiteNumbers load(int number, int site) const {
    return {runtime::load(at(number, site)), runtime::load(at(number, site) + block)};
  }

  /// One of `count` jobs, on a vector of sites. The jobs of one block follow each other.
  struct Item {
    int job, site;

    KOKKOS_FORCEINLINE_FUNCTION Item(Index item, int count)
        : job(static_cast<int>(item) / vectors_in_block % count),
          site(static_cast<int>(item) / vectors_in_block / count * block + static_cast<int>(item) % vectors_in_block) {}
  };
  static Index items(int sites, int count) {
    return Index{runtime::divide_up(sites, block)} * vectors_in_block * count;
  }
};

/// Writes one operand's matrices, in the Dirac basis. An item has one pair of colours at one site.
struct GatherOperand {
  Padded quark, links;
  int mu;
  int first_site;
  Stretch to;
  int first_number;

  KOKKOS_INLINE_FUNCTION void operator()(Index item) const {
    int const within = static_cast<int>(item) / 9;
    int const pair = static_cast<int>(item) % 9;
    int const site = first_site + within;
    Complex const* const from = mu == Operand::here ? quark.at(site) : quark.beside(site, mu, 1);
    Complex s[spins][spins];
    GRANARY_UNROLL
    for (int k = 0; k < 16; ++k) {
      Complex const* const vector = from + quark_index(k / 4, k % 4, 0, pair % 3);
      s[k / 4][k % 4] =
          mu == Operand::here ? vector[pair / 3] : row_times(links.at(site) + 9 * mu, pair / 3, false, vector, 1);
    }
    GRANARY_UNROLL
    for (int k = 0; k < 16; ++k) {
      int const sink = k / 4 % 2;
      int const source = k % 2;
      double const sink_sign = k / 4 < 2 ? 1 : -1;
      double const source_sign = k % 4 < 2 ? 1 : -1;
      Complex const value = s[sink][source] + source_sign * s[sink][source + 2] +
                            sink_sign * (s[sink + 2][source] + source_sign * s[sink + 2][source + 2]);
      double* const out = to.at(first_number + 9 * k + pair, within);
      out[0] = value.real();
      out[Stretch::block] = value.imag();
    }
  }
};

struct MultiplyColours {
  Stretch matrices, out;
  ColourProduct const* products;

  KOKKOS_INLINE_FUNCTION void operator()(Index item) const {
    Stretch::Item const at(item, out.numbers);
    ColourProduct const product = products[at.job];
    SiteNumbers a[9];
    SiteNumbers b[9];
    GRANARY_UNROLL
    for (int k = 0; k < 9; ++k) {
      a[k] = matrices.load(9 * product.a + k, at.site);
      b[k] = matrices.load(9 * product.b + k, at.site);
    }
    SiteNumbers sum;
    if (product.c == ColourProduct::none) {
      GRANARY_UNROLL
      for (int k = 0; k < 9; ++k) sum.add_product({a[k].re, -a[k].im}, b[k]);
    } else {
      GRANARY_UNROLL
      for (int k = 0; k < 9; ++k) {
        int const rows[] = {(k / 3 + 1) % 3 * 3, (k / 3 + 2) % 3 * 3};
        int const columns[] = {(k + 1) % 3, (k + 2) % 3};
        SiteNumbers diquark;
        diquark.add_product(a[rows[0] + columns[0]], b[rows[1] + columns[1]]);
        diquark.add_product(a[rows[1] + columns[1]], b[rows[0] + columns[0]]);
        diquark.add_product(-a[rows[0] + columns[1]], b[rows[1] + columns[0]]);
        diquark.add_product(-a[rows[1] + columns[0]], b[rows[0] + columns[1]]);
        sum.add_product(diquark, matrices.load(9 * product.c + k, at.site));
      }
    }
    runtime::store(out.at(at.job, at.site), sum.re);
    runtime::store(out.at(at.job, at.site) + Stretch::block, sum.im);
  }
};

struct AddProducts {
  Stretch products;
  WeightedProduct const* terms;
  int const* first_term;
  int correlators;
  int sites;           ///< of the stretch
  Complex* densities;  ///< by correlator and site, from the stretch's first site on
  Index all_sites;

  KOKKOS_INLINE_FUNCTION void operator()(Index item) const {
    Stretch::Item const at(item, correlators);
    SiteNumbers sum;
    for (int k = first_term[at.job]; k < first_term[at.job + 1]; ++k)
      sum.add_product({runtime::splat(terms[k].re), runtime::splat(terms[k].im)},
                      products.load(terms[k].product, at.site));
    for (int l = 0; l < runtime::lanes<double> && at.site + l < sites; ++l)
      densities[at.job * all_sites + at.site + l] = Complex(runtime::lane(sum.re, l), runtime::lane(sum.im, l));
  }
};

}  // namespace granary::wilson
