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

/// For exponents from -1022 to 1022.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

/// std::ldexp is a library call, too slow for every entry of a large matrix.
double times_power_of_two(double value, int exponent) {
  if (std::abs(exponent) > 1022) return std::ldexp(value, exponent);
  return value * power_of_two(exponent);
}

/// Raises `largest` to the exponent e that brings value / 2^(taken + e) to between 1/2 and 1.
void note_exponent(int& largest, double value, int taken) {
  if (value == 0) return;
  auto const biased = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff);  // 0 if subnormal
  largest = std::max(largest, (biased != 0 ? biased - 1023 : std::ilogb(value)) + 1 - taken);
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

Scaling::Scaling(System const& system, std::vector<int> const& column_units)
    : system_(system), rows_(system.n, no_entry), order_(system.n), row_norms_(system.n) {
  Index const n = system.n;
  for (Index j = 0; j < n; ++j) {
    int const unit = column_units.empty() ? 0 : column_units[j];
    for (Index i = 0; i < n; ++i) note_exponent(rows_[i], system.a[i + j * n], unit);
  }
  std::replace(rows_.begin(), rows_.end(), no_entry, 0);
  columns_ = column_exponents(system.a, rows_);
  right_hand_sides_ = column_exponents(system.b, rows_);
  std::iota(order_.begin(), order_.end(), 0);
  has_moderate_exponents_ = largest_size(std::vector<double>(rows_.begin(), rows_.end())) +
                                largest_size(std::vector<double>(columns_.begin(), columns_.end())) <=
                            1022;

  std::vector<double> column(n);
  for (Index j = 0; j < n; ++j) {
    copy_column(j, column);
    long double users_sum = 0;
    double largest = 0;
    for (Index i = 0; i < n; ++i) {
      users_sum += std::abs(system.a[i + j * n]);
      row_norms_[i] += std::abs(column[i]);
      largest = std::max(largest, std::abs(column[i]));
    }
    users_norm_ = std::max(users_norm_, users_sum);
    largest_entry_ = std::max(largest_entry_, largest);
  }
}

bool Scaling::resembles(Scaling const& other) const {
  std::vector<int> shifts(rows_.size());
  std::transform(rows_.begin(), rows_.end(), other.rows_.begin(), shifts.begin(), std::minus());
  auto const [least, most] = std::minmax_element(shifts.begin(), shifts.end());
  return *most - *least <= 4;
}

int Scaling::sign_of_order() const {
  int sign = 1;
  auto order = order_;
  for (Index j = 0; j < system_.n; ++j)
    for (; order[j] != j; sign = -sign) std::swap(order[j], order[order[j]]);
  return sign;
}

double Scaling::entry(Index row, Index column) const {
  Index const users = order_[column];
  return times_power_of_two(system_.a[row + users * system_.n], -rows_[row] - columns_[users]);
}

void Scaling::copy_column(Index column, std::span<double> to) const {
  Index const users = order_[column];
  if (!has_moderate_exponents_) {
    for (Index i = 0; i < system_.n; ++i) to[i] = entry(i, column);
    return;
  }
  // Each step of refinement comes here for the whole matrix, and this loop vectorises.
  auto const from = std::span(system_.a).subspan(users * system_.n, system_.n);
  int const of_column = columns_[users];
  for (std::size_t i = 0; i < from.size(); ++i) to[i] = from[i] * power_of_two(-rows_[i] - of_column);
}

std::vector<double> Scaling::right_hand_sides() const {
  std::vector<double> b = system_.b;
  for (Index i = 0; i < std::ssize(b); ++i)
    b[i] = times_power_of_two(b[i], -rows_[i % system_.n] - right_hand_sides_[i / system_.n]);
  return b;
}

std::optional<std::vector<double>> Scaling::users_unknowns(std::span<double const> scaled) const {
  Index const n = system_.n;
  std::vector<double> x(scaled.size());
  for (Index k = 0; k < system_.right_hand_sides(); ++k) {
    auto const column = scaled.subspan(k * n, n);
    long double const negligible = 0x1p-53 * largest_size(column);
    for (Index j = 0; j < n; ++j) {
      int const exponent = right_hand_sides_[k] - columns_[order_[j]];
      double const unknown = times_power_of_two(column[j], exponent);
      if (std::abs(times_power_of_two(unknown, -exponent) - column[j]) > negligible) return std::nullopt;
      x[k * n + order_[j]] = unknown;
    }
  }
  return x;
}

std::vector<long double> Scaling::row_factors() const {
  std::vector<long double> factors(system_.n);
  for (Index i = 0; i < system_.n; ++i) factors[i] = std::ldexp(1.0L, -rows_[i]);
  return factors;
}

std::vector<long double> Scaling::column_factors() const {
  std::vector<long double> factors(system_.n);
  for (Index j = 0; j < system_.n; ++j) factors[j] = std::ldexp(1.0L, -columns_[order_[j]]);
  return factors;
}

double Scaling::log10_determinant() const {
  return (std::accumulate(rows_.begin(), rows_.end(), 0.0) + std::accumulate(columns_.begin(), columns_.end(), 0.0)) *
         std::log10(2.0);
}

double scaled_residual(long double residual, long double a, long double x, long double b, Index n,
                       runtime::Precision precision) {
  if (residual == 0) return 0;
  return static_cast<double>(residual / (unit_roundoff(precision) * static_cast<double>(n) * (a * x + b)));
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
        sum_rows(n, [&](Index i, Index j) { return matrix.entry(i, j) * static_cast<long double>(v[j]); });
    std::vector<double> correction(product.begin(), product.end());
    solve(correction);
    for (Index i = 0; i < n; ++i) v[i] -= correction[i];
    if (round > 0) shrinking = std::max(shrinking, largest_size(v));
  }
  return shrinking > 0.5;
}

}  // namespace granary::lu
