#include "core/lu/host/system.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace granary::lu {
namespace {

constexpr int no_entry = std::numeric_limits<int>::min();

/// std::ldexp is a library call, too slow for every entry of a large matrix.
double times_power_of_two(double value, int exponent) {
  if (std::abs(exponent) > 1022) return std::ldexp(value, exponent);
  return value * std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

/// Raises `largest` to the exponent e that brings value / 2^(taken + e) to between 1/2 and 1.
void note_exponent(int& largest, double value, int taken) {
  if (value != 0) largest = std::max(largest, std::ilogb(value) + 1 - taken);
}

std::vector<int> column_exponents(std::span<double const> values, std::vector<int> const& rows) {
  std::vector<int> exponents(values.size() / rows.size(), no_entry);
  for (std::size_t j = 0; j < exponents.size(); ++j)
    for (std::size_t i = 0; i < rows.size(); ++i) note_exponent(exponents[j], values[i + j * rows.size()], rows[i]);
  std::replace(exponents.begin(), exponents.end(), no_entry, 0);
  return exponents;
}

/// Infinite if any value is NaN.
template <class Values>
long double largest_size(Values const& values) {
  long double largest = 0;
  for (auto const value : values) {
    if (std::isnan(value)) return std::numeric_limits<long double>::infinity();
    largest = std::max<long double>(largest, std::abs(value));
  }
  return largest;
}

/// The sum over j of term(i, j), for each i.
template <class Term>
std::vector<long double> sum_rows(Index n, Term const& term) {
  constexpr Index group = 8;  // columns per pass over the sums, whose loads and stores are slow
  std::vector<long double> sums(n);
  for (Index first = 0; first < n; first += group)
    for (Index i = 0; i < n; ++i) {
      long double sum = sums[i];
      for (Index j = first; j < std::min(first + group, n); ++j) sum += term(i, j);
      sums[i] = sum;
    }
  return sums;
}

}  // namespace

std::vector<double> row_sums(System const& system) {
  auto const sums = sum_rows(system.n, [&](Index i, Index j) { return system.a[i + j * system.n]; });
  return {sums.begin(), sums.end()};
}

Scaling::Scaling(System const& system) : system_(system), rows_(system.n, no_entry) {
  for (Index j = 0; j < system.n; ++j)
    for (Index i = 0; i < system.n; ++i) note_exponent(rows_[i], system.a[i + j * system.n], 0);
  std::replace(rows_.begin(), rows_.end(), no_entry, 0);
  columns_ = column_exponents(system.a, rows_);
  right_hand_sides_ = column_exponents(system.b, rows_);
}

double Scaling::entry(Index row, Index column) const {
  return times_power_of_two(system_.a[row + column * system_.n], -rows_[row] - columns_[column]);
}

double Scaling::right_hand_side(Index row, Index k) const {
  return times_power_of_two(system_.b[row + k * system_.n], -rows_[row] - right_hand_sides_[k]);
}

double Scaling::unknown(double scaled, Index row, Index k) const {
  return times_power_of_two(scaled, right_hand_sides_[k] - columns_[row]);
}

double Scaling::log10_determinant() const {
  return (std::accumulate(rows_.begin(), rows_.end(), 0.0) + std::accumulate(columns_.begin(), columns_.end(), 0.0)) *
         std::log10(2.0);
}

double scaled_residual(long double residual, long double a, long double x, long double b, Index n,
                       runtime::Precision precision) {
  if (residual == 0) return 0;
  double const roundoff = precision == runtime::Precision::f32 ? 0x1p-24 : 0x1p-53;
  return static_cast<double>(residual / (roundoff * static_cast<double>(n) * (a * x + b)));
}

double scaled_residual(System const& system, std::span<double const> x, runtime::Precision precision) {
  Index const n = system.n;
  long double const norm = largest_size(sum_rows(n, [&](Index i, Index j) { return std::abs(system.a[i + j * n]); }));
  std::vector<double> each(system.right_hand_sides());
  for (Index k = 0; k < std::ssize(each); ++k) {
    auto const unknowns = x.subspan(k * n, n);
    auto const b = std::span(system.b).subspan(k * n, n);
    auto residual =
        sum_rows(n, [&](Index i, Index j) { return static_cast<long double>(system.a[i + j * n]) * unknowns[j]; });
    for (Index i = 0; i < n; ++i) residual[i] -= b[i];
    each[k] = scaled_residual(largest_size(residual), norm, largest_size(unknowns), largest_size(b), n, precision);
  }
  return static_cast<double>(largest_size(each));
}

bool is_singular(Scaling const& matrix, std::function<void(std::vector<double>&)> const& solve) {
  Index const n = matrix.order();
  std::mt19937_64 random(n);
  std::vector<double> v(n);
  for (double& value : v) value = static_cast<double>(random() >> 11) * 0x1p-53 - 0.5;
  solve(v);
  // The first round may be ruled by a part of v that is large only through scaling. Of the others the worst counts,
  // since v can shrink by chance in one while several nearly null vectors mix.
  long double shrinking = 0;
  for (int round = 0; round < 5; ++round) {
    long double const size = largest_size(v);
    if (size == 0 || !std::isfinite(size)) return size != 0;
    for (double& value : v) value = static_cast<double>(value / size);
    auto const product =
        sum_rows(n, [&](Index i, Index j) { return static_cast<long double>(matrix.entry(i, j)) * v[j]; });
    std::vector<double> correction(product.begin(), product.end());
    solve(correction);
    for (Index i = 0; i < n; ++i) v[i] -= correction[i];
    if (round > 0) shrinking = std::max(shrinking, largest_size(v));
  }
  return shrinking > 0.5;
}

}  // namespace granary::lu
