// Compiled without fusing products and sums, which would spoil the rounding errors that exact_product keeps.
#include "core/lu/detail/scaling.hpp"

#include <algorithm>
#include <numeric>

#include "core/lu/detail/line_tallies.hpp"

namespace granary::lu::detail {

using namespace runtime;

/// The exponent of a line without entries.
inline constexpr int no_entry = -(1 << 20);

/// The e that brings value / 2^e to between 1/2 and 1.
KOKKOS_FORCEINLINE_FUNCTION int exponent_above(double value) {
  // Without branches, so that loops vectorise.
  bool const is_subnormal = ::fabs(value) < 0x1p-1022;
  auto const biased = static_cast<int>(bit_cast<std::uint64_t>(value * (is_subnormal ? 0x1p64 : 1)) >> 52 & 0x7ff);
  return biased - 1022 - (is_subnormal ? 64 : 0) + (value == 0 ? 2 * no_entry : 0);
}

/// `other` is the largest exponent less `no_entry`, and `sum` has the users' sizes times `unit`.
struct NoteExponent {
  double unit = 0;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(LineTally& tally, ScaledTile const& a, Index i, Index j, Index) const {
    double const entry = a.users(i, j);
    tally.sum += ::fabs(entry) * unit;
    tally.other = larger<double>(tally.other, exponent_above(entry) - a.of_rows[i] - a.of_columns[j] - no_entry);
  }
};

struct NoteSize {
  KOKKOS_FORCEINLINE_FUNCTION void operator()(LineTally& tally, ScaledTile const& a, Index i, Index j, Index) const {
    double const size = ::fabs(a(i, j));
    tally.sum += size;
    tally.other = larger(tally.other, size);
  }
};

struct AddExactProduct {
  double const* v;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(LineTally& tally, ScaledTile const& a, Index i, Index j,
                                              Index column) const {
    double const entry = a(i, j);
    double const factor = v[column];
    double const product = entry * factor;
    double const sum = tally.sum + product;
    tally.other += rounding_of(sum, tally.sum, product) + ::fma(entry, factor, -product);
    tally.sum = sum;
  }
};

namespace {

/// From NoteExponent. It is 0 for a line without entries.
std::vector<int> exponents_in(LineTotals const& totals) {
  std::vector<int> found;
  found.reserve(totals.largest_others.size());
  for (double const shifted : totals.largest_others)
    found.push_back(shifted > 0 ? static_cast<int>(shifted) + no_entry : 0);
  return found;
}

}  // namespace

Scaling::Scaling(System const& system, std::vector<int> const& column_units) : system_(system) {
  std::vector<int> const none(system.n, 0);
  auto const& units = column_units.empty() ? none : column_units;
  auto const largest = [](auto const& values) { return *std::max_element(values.begin(), values.end()); };
  powers_.rows = exponents_in(tally_lines<true>(system, {none, units}, NoteExponent()));
  // Near the top of f64's range, the sum of a column's sizes could overflow.
  double const unit = largest(powers_.rows) + largest(units) > 900 ? 0x1p-32 : 1;
  auto const columns = tally_lines<false>(system, {powers_.rows, none}, NoteExponent{unit});
  powers_.columns = exponents_in(columns);
  users_norm_ = largest(columns.sums) / unit;

  auto const rows = tally_lines<true>(system, powers_, NoteSize());
  row_norms_.assign(rows.sums.begin(), rows.sums.end());
  largest_entry_ = largest(rows.largest_others);
}

std::vector<double> Scaling::exact_product(std::vector<double> const& v) const {
  auto const factors = to_device(Exec(), "granary::lu::factors", v);
  auto const totals = tally_lines<true>(system_, powers_, AddExactProduct{factors.data()});
  std::vector<double> product(system_.n);
  for (Index i = 0; i < system_.n; ++i) product[i] = static_cast<double>(totals.sums[i] + totals.sums_of_others[i]);
  return product;
}

bool Scaling::resembles(Scaling const& other) const {
  std::vector<int> shifts(system_.n);
  std::transform(powers_.rows.begin(), powers_.rows.end(), other.powers_.rows.begin(), shifts.begin(), std::minus());
  auto const [least, most] = std::minmax_element(shifts.begin(), shifts.end());
  return *most - *least <= 4;
}

int Scaling::sign_of_order() const {
  int sign = 1;
  auto order = powers_.order;
  for (Index j = 0; j < std::ssize(order); ++j)
    for (; order[j] != j; sign = -sign) std::swap(order[j], order[order[j]]);
  return sign;
}

std::vector<int> Scaling::exponents_of_b() const {
  Index const n = system_.n;
  std::vector<int> exponents(system_.right_hand_sides(), no_entry);
  for (Index k = 0; k < std::ssize(exponents); ++k)
    for (Index i = 0; i < n; ++i)
      exponents[k] = std::max(exponents[k], exponent_above(system_.b[k * n + i]) - powers_.rows[i]);
  std::replace(exponents.begin(), exponents.end(), no_entry, 0);
  return exponents;
}

std::vector<double> Scaling::right_hand_sides() const {
  Index const n = system_.n;
  auto const exponents = exponents_of_b();
  std::vector<double> b = system_.b;
  for (Index k = 0; k < std::ssize(exponents); ++k)
    for (Index i = 0; i < n; ++i) b[k * n + i] = times_power_of_two(b[k * n + i], -powers_.rows[i] - exponents[k]);
  return b;
}

std::optional<std::vector<double>> Scaling::users_unknowns(std::span<double const> scaled) const {
  Index const n = system_.n;
  auto const exponents = exponents_of_b();
  std::vector<double> x(scaled.size());
  for (Index k = 0; k < std::ssize(exponents); ++k) {
    auto const column = scaled.subspan(k * n, n);
    double largest = 0;
    for (double const value : column) note_error(largest, value);
    long double const negligible = 0x1p-53L * largest;
    for (Index j = 0; j < n; ++j) {
      int const exponent = exponents[k] - powers_.columns[powers_.users_column(j)];
      double const unknown = times_power_of_two(column[j], exponent);
      if (std::abs(times_power_of_two(unknown, -exponent) - column[j]) > negligible) return std::nullopt;
      x[k * n + powers_.users_column(j)] = unknown;
    }
  }
  return x;
}

std::vector<long double> Scaling::row_factors() const {
  std::vector<long double> factors(system_.n);
  for (Index i = 0; i < system_.n; ++i) factors[i] = std::ldexp(1.0L, -powers_.rows[i]);
  return factors;
}

std::vector<long double> Scaling::column_factors() const {
  std::vector<long double> factors(system_.n);
  for (Index j = 0; j < system_.n; ++j) factors[j] = std::ldexp(1.0L, -powers_.columns[powers_.users_column(j)]);
  return factors;
}

double Scaling::log10_determinant() const {
  auto const sum = [](std::vector<int> const& all) { return std::accumulate(all.begin(), all.end(), 0.0); };
  return (sum(powers_.rows) + sum(powers_.columns)) * std::log10(2.0);
}

}  // namespace granary::lu::detail
