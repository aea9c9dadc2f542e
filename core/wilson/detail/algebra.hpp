// Sums and inner products of checkerboard spinors, for several right-hand sides in one launch.
#pragma once

#include <complex>

#include "core/wilson/detail/checkerboard.hpp"

namespace granary::wilson {

using Number = std::complex<double>;
/// By right-hand side.
using Numbers = std::array<Number, most_rhs>;

inline Numbers same(Number value) {
  Numbers all;
  all.fill(value);
  return all;
}

/// Of two fields a and b.
struct Products {
  Number inner;  ///< conj(a) . b
  double a = 0;  ///< |a|
  double b = 0;
};

namespace detail {

template <class V>
struct Pair {
  V re, im;
};

/// A Simd<T> of complex numbers in every field: the offsets of their two parts.
template <class T>
struct Element {
  using V = runtime::Simd<T>;
  Index re, im;

  KOKKOS_FORCEINLINE_FUNCTION Pair<V> of(T const* field) const {
    return {runtime::load(field + re), runtime::load(field + im)};
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(T* field, Pair<V> value) const {
    runtime::store(field + re, value.re);
    runtime::store(field + im, value.im);
  }
};

template <class T>
struct Factors {
  Pair<T> of[most_rhs] = {};

  Factors() = default;
  explicit Factors(Numbers const& numbers) {
    for (int rhs = 0; rhs < most_rhs; ++rhs)
      of[rhs] = {static_cast<T>(numbers[rhs].real()), static_cast<T>(numbers[rhs].imag())};
  }
};

template <class T, class V>
KOKKOS_FORCEINLINE_FUNCTION Pair<V> plus(Pair<V> sum, Pair<T> factor, Pair<V> z) {
  return {sum.re + factor.re * z.re - factor.im * z.im, sum.im + factor.re * z.im + factor.im * z.re};
}

inline constexpr int product_count = 4;

template <class V>
KOKKOS_FORCEINLINE_FUNCTION void add_products(V (&sums)[product_count], Pair<V> a, Pair<V> b) {
  sums[0] += a.re * b.re + a.im * b.im;
  sums[1] += a.re * b.im - a.im * b.re;
  sums[2] += a.re * a.re + a.im * a.im;
  sums[3] += b.re * b.re + b.im * b.im;
}

template <class T, int Terms>
struct Combine {
  static constexpr bool reduces = false;
  T* out;
  T const* in[3];
  Factors<T> factor[3];

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int rhs, Element<T> at, runtime::Simd<T> (&)[product_count]) const {
    Pair<runtime::Simd<T>> sum{};
    GRANARY_UNROLL
    for (int k = 0; k < Terms; ++k) sum = plus(sum, factor[k].of[rhs], at.of(in[k]));
    at.set(out, sum);
  }
};

template <class T>
struct Multiply {
  static constexpr bool reduces = true;
  T const *a, *b;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int, Element<T> at, runtime::Simd<T> (&sums)[product_count]) const {
    add_products(sums, at.of(a), at.of(b));
  }
};

template <class T>
struct Advance {
  static constexpr bool reduces = true;
  T *x, *r;
  T const *p, *t, *shadow;
  Factors<T> of_p, of_r, of_t;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int rhs, Element<T> at, runtime::Simd<T> (&sums)[product_count]) const {
    auto const old = at.of(r);
    auto const solution = plus(plus(at.of(x), of_p.of[rhs], at.of(p)), of_r.of[rhs], old);
    auto const residual = plus(old, of_t.of[rhs], at.of(t));
    add_products(sums, at.of(shadow), residual);
    at.set(x, solution);
    at.set(r, residual);
  }
};

/// A team takes a stretch of one right-hand side, short enough to be summed in T, and leaves its sums in f64 for the
/// host.
template <class T, class Body>
struct SweepOverSpinors {
  Body body;
  RhsSet batch;
  Index layer_size;
  int vectors;  ///< of a right-hand side
  int stretch;
  int teams;  ///< for a right-hand side
  double* partial;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(runtime::Team const& team) const {
    int const rhs = batch[team.league_rank() / teams];
    int const first = team.league_rank() % teams * stretch;
    constexpr std::uint32_t half_block = spinor_width * block_sites<T>;
    runtime::Simd<T> sums[product_count] = {};
    runtime::for_items(team, runtime::smaller(stretch, vectors - first), [&](int k) {
      constexpr std::uint32_t per_block = half_block / runtime::lanes<T>;
      auto const vector = static_cast<std::uint32_t>(first + k);
      Index const re =
          rhs * layer_size + Index{vector / per_block} * (2 * half_block) + vector % per_block * runtime::lanes<T>;
      body(rhs, Element<T>{re, re + half_block}, sums);
    });
    if constexpr (Body::reduces) {
      GRANARY_UNROLL
      for (int k = 0; k < product_count; ++k) {
        double total = runtime::sum_lanes<T>(sums[k]);
        team.team_reduce(Kokkos::Sum<double>(total));
        if (team.team_rank() == 0) partial[Index{team.league_rank()} * product_count + k] = total;
      }
    }
  }
};

}  // namespace detail

template <class T>
class Algebra {
 public:
  struct Term {
    Numbers factor;
    Spinors<T> field;
  };
  /// By right-hand side, over all ranks.
  using Sums = std::array<Products, most_rhs>;

  Algebra(Domain const& domain, int rhs_count)
      : domain_(domain),
        vectors_(spinor_width * rows_of<T>(domain.sites).pitch / runtime::lanes<T> * rows_of<T>(domain.sites).count),
        threads_(runtime::on_gpu ? runtime::smaller(256, runtime::limits().team_size) : 1),
        stretch_(threads_ *
                 std::clamp(vectors_ / threads_ / (8 * runtime::limits().units), 1, runtime::on_gpu ? 64 : 1024)),
        teams_(runtime::divide_up(vectors_, stretch_)),
        partial_("granary::wilson::partial_sums", Index{rhs_count} * teams_ * detail::product_count) {}

  /// out = the sum of up to three terms, of which it may be one.
  template <class... Terms>
  void combine(RhsSet const& batch, Spinors<T> const& out, Terms const&... terms) {
    launch(
        "combine", batch,
        detail::Combine<T, sizeof...(Terms)>{out.data, {terms.field.data...}, {detail::Factors<T>(terms.factor)...}});
  }

  Sums products(RhsSet const& batch, Spinors<T> const& a, Spinors<T> const& b) {
    launch("products", batch, detail::Multiply<T>{a.data, b.data});
    return collect(batch);
  }

  /// x += p + r and r += t, each with its factor. Returns the products of `shadow` and the new r.
  Sums advance(RhsSet const& batch, Spinors<T> const& x, Term const& p, Term const& r, Term const& t,
               Spinors<T> const& shadow) {
    using Factors = detail::Factors<T>;
    launch("advance", batch,
           detail::Advance<T>{x.data, r.field.data, p.field.data, t.field.data, shadow.data, Factors(p.factor),
                              Factors(r.factor), Factors(t.factor)});
    return collect(batch);
  }

 private:
  template <class Body>
  void launch(std::string const& what, RhsSet const& batch, Body const& body) {
    if (batch.count == 0) return;
    Index const layer_size = layer_size_of<T>(domain_.sites, spinor_reals);
    Kokkos::parallel_for(
        "granary::wilson::" + what,
        runtime::as_kernel_argument(runtime::Teams(domain_.exec, batch.count * teams_, threads_)),
        detail::SweepOverSpinors<T, Body>{body, batch, layer_size, vectors_, stretch_, teams_, partial_.data()});
  }

  Sums collect(RhsSet const& batch) {
    constexpr int count = detail::product_count;
    if (batch.count == 0) return {};
    domain_.exec.fence();
    std::array<double, std::size_t{most_rhs} * count> totals{};
    double const* partial = partial_.data();
    for (int k = 0; k < batch.count; ++k)
      for (int i = 0; i < teams_ * count; ++i) totals[k * count + i % count] += *partial++;
    domain_.ranks.sum(std::span(totals).first(batch.count * count));
    Sums sums;
    for (int k = 0; k < batch.count; ++k) {
      double const* const total = &totals[k * count];
      sums[batch[k]] = {{total[0], total[1]}, std::sqrt(total[2]), std::sqrt(total[3])};
    }
    return sums;
  }

  Domain domain_;
  int vectors_, threads_, stretch_, teams_;
  Kokkos::View<double*, runtime::PinnedSpace> partial_;
};

}  // namespace granary::wilson
