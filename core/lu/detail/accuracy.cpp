// The error bound is that of LAPACK's expert drivers, |A^-1| (|r| + u (|A| |x| + |b|)). The units of the equations
// drop out of it, where a condition number would call diag(1, 1e-20) singular.
#include "core/lu/detail/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "core/runtime/host/numbers.hpp"

namespace granary::lu::detail {
namespace {

constexpr double f64_roundoff = 0x1p-53;
/// A matrix that leaves half the digits in suitable units is sound: it is not what costs a solution all of them.
constexpr double harmless = 1e-8;

/// For each column of x, its largest unknown in these units.
Weights column_norms(std::vector<double> const& x, Weights const& units) {
  Weights norms(x.size() / units.size());
  for (std::size_t k = 0; k < norms.size(); ++k)
    for (std::size_t i = 0; i < units.size(); ++i)
      norms[k] = std::max(norms[k], units[i] * std::abs(x[k * units.size() + i]));
  return norms;
}

/// For each row, the most that a column has there over its norm. With that, one estimate serves all columns.
template <class Entry>
Weights worst_of_columns(Index n, Weights const& norms, Entry const& entry) {
  Weights worst(n);
  for (Index k = 0; k < std::ssize(norms); ++k)
    if (norms[k] > 0)
      for (Index i = 0; i < n; ++i) worst[i] = std::max(worst[i], entry(k * n + i) / norms[k]);
  return worst;
}

/// The residual without the entries that are down to rounding. In f32, their noise could hide the far smaller residuals
/// of equations that are not yet solved at all.
std::vector<double> unsolved_part(Residual const& residual) {
  std::vector<double> values = residual.values;
  for (std::size_t i = 0; i < values.size(); ++i)
    if (std::abs(values[i]) <= 2 * f64_roundoff * residual.sizes[i]) values[i] = 0;
  return values;
}

/// Of the equations that are not down to rounding.
struct BackwardErrors {
  double by_entries = 0;  ///< each equation's residual against its own terms
  double by_norms = 0;    ///< against the largest unknown
};

BackwardErrors backward_errors(Residual const& residual, std::vector<double> const& x, Index n) {
  BackwardErrors worst;
  auto const norms = column_norms(x, Weights(n, 1));
  auto const errors = unsolved_part(residual);
  for (Index i = 0; i < std::ssize(x); ++i) {
    double const error = std::abs(errors[i]);
    if (error == 0) continue;
    worst.by_entries = std::max(worst.by_entries, error / residual.sizes[i]);
    worst.by_norms = std::max(worst.by_norms, error / static_cast<double>(norms[i / n]));
  }
  return worst;
}

/// Its norm is the relative error of x in these units.
WeightedInverse error_in(Weights const& units, std::vector<double> const& x, Residual const& residual) {
  auto const doubt = [&](Index i) {
    return std::abs(residual.values[i]) + static_cast<long double>(f64_roundoff) * residual.sizes[i];
  };
  return effect_of(worst_of_columns(std::ssize(units), column_norms(x, units), doubt), units);
}

double norm_of(WeightedInverse const& matrix, FactoredSystem const& system) {
  return static_cast<double>(estimate_norms(system.inverse, {matrix}).front());
}

/// The norms of `matrices`. If `known` is empty, the same solves fill it in.
std::vector<long double> norms_with_conditioning(FactoredSystem const& system, std::vector<WeightedInverse> matrices,
                                                 std::optional<Conditioning>& known) {
  if (known) return estimate_norms(system.inverse, matrices);
  Scaling const& scaling = system.scaling;
  std::size_t const count = matrices.size();
  matrices.push_back({scaling.column_factors(), scaling.row_factors()});
  matrices.push_back(effect_of(scaling.row_norms(), Weights(scaling.order(), 1)));
  auto norms = estimate_norms(system.inverse, matrices);
  known = {static_cast<double>(scaling.users_norm() * norms[count]), static_cast<double>(norms[count + 1])};
  norms.resize(count);
  return norms;
}

/// Whether the matrix is singular to the precision of its factors.
///
/// No threshold on pivots can tell: those of a singular matrix are rounding noise of any size, and those of a badly
/// scaled one are tiny but exact. But iterative refinement shrinks the error by about cond(A) u per round whatever the
/// scaling, and leaves a null vector as it is. So this refines towards A v = 0 and looks whether v goes away.
bool is_singular(FactoredSystem const& system) {
  Index const n = system.scaling.order();
  std::mt19937_64 random(n);
  std::vector<double> v(n);
  for (double& value : v) value = static_cast<double>(random() >> 11) * 0x1p-53 - 0.5;
  system.inverse.apply(v);
  auto const size_of_v = [&] {
    return runtime::all_finite(v) ? static_cast<double>(column_norms(v, Weights(n, 1)).front()) : HUGE_VAL;
  };
  // The first round may be ruled by a part of v that is large only through scaling. Of the others the worst counts,
  // since v can shrink by chance in one while several nearly null vectors mix.
  double shrinking = 0;
  for (int round = 0; round < 5; ++round) {
    double const size = size_of_v();
    if (size == 0 || !std::isfinite(size)) return size != 0;
    for (double& value : v) value /= size;
    auto correction = system.scaling.exact_product(v);
    system.inverse.apply(correction);
    for (Index i = 0; i < n; ++i) v[i] -= correction[i];
    if (round > 0) shrinking = std::max(shrinking, size_of_v());
  }
  return shrinking > 0.5;
}

/// Skeel's condition number: the relative error of unknowns of these sizes, over that of the entries.
double condition_for(std::vector<double> const& unknowns, FactoredSystem const& system) {
  if (!std::all_of(unknowns.begin(), unknowns.end(), [](double size) { return size > 0; }))
    return std::numeric_limits<double>::infinity();
  auto const terms = system.residual(std::vector<double>(unknowns.size()), unknowns).sizes;
  Weights units;
  for (double const size : unknowns) units.push_back(1.0L / size);
  return norm_of(effect_of({terms.begin(), terms.end()}, units), system);
}

/// The error that rounding the matrix causes, in the units of the scaled system or in those of the solution itself.
double error_of_matrix(FactoredSystem const& system, std::vector<double> const& x, double plain_condition) {
  Index const n = system.scaling.order();
  double const error = f64_roundoff * plain_condition;
  if (error < harmless) return error;
  auto const sizes = worst_of_columns(n, column_norms(x, Weights(n, 1)), [&](Index i) { return std::abs(x[i]); });
  return std::min(error, f64_roundoff * condition_for({sizes.begin(), sizes.end()}, system));
}

}  // namespace

Residual refine_solution(FactoredSystem const& system, std::vector<double> const& b, std::vector<double>& x) {
  constexpr int most_steps = 50;
  Index const n = system.scaling.order();
  Residual residual = system.residual(b, x);
  BackwardErrors least = backward_errors(residual, x, n);
  for (int step = 0; step < most_steps && least.by_entries > 0; ++step) {
    std::vector<double> corrected = unsolved_part(residual);
    system.inverse.apply(corrected);
    for (std::size_t i = 0; i < x.size(); ++i) corrected[i] += x[i];
    Residual next = system.residual(b, corrected);
    auto const now = backward_errors(next, corrected, n);
    bool const gains = now.by_entries < least.by_entries / 2 || now.by_norms < least.by_norms / 2;
    if (!gains || !runtime::all_finite(next.values)) break;
    x = std::move(corrected);
    residual = std::move(next);
    least = {std::min(least.by_entries, now.by_entries), std::min(least.by_norms, now.by_norms)};
  }
  return residual;
}

bool is_down_to_rounding(Residual const& residual) {
  return std::equal(residual.values.begin(), residual.values.end(), residual.sizes.begin(),
                    [](double value, double size) { return std::abs(value) <= 100 * f64_roundoff * size; });
}

Conditioning estimate_conditioning(FactoredSystem const& system) {
  std::optional<Conditioning> found;
  norms_with_conditioning(system, {}, found);
  return *found;
}

std::optional<double> bound_error(FactoredSystem const& system, std::vector<double> const& x, Residual const& residual,
                                  std::optional<Conditioning>& known) {
  Scaling const& scaling = system.scaling;
  auto const error = static_cast<double>(
      norms_with_conditioning(system, {error_in(scaling.column_factors(), x, residual)}, known).front());
  // First the matrix, since a b that avoids its singular part would hide that.
  double const unavoidable = error_of_matrix(system, x, known->plain);
  if (!(unavoidable < no_digit)) return std::nullopt;
  // The estimates are those of the factors, which may be further from singular than the matrix.
  if (!known->is_singular) known->is_singular = system.inverse.roundoff * known->plain > 1e-6 && is_singular(system);
  if (*known->is_singular) return std::nullopt;

  if (error < no_digit) return error;
  // Units alone can take all digits, where a column is so small that its unknown is lost in the rounding of b. The
  // other unknowns are then still good, and a b that nobody asked for is no reason to fail.
  if (!(unavoidable < harmless)) return std::nullopt;
  if (scaling.system().b_is_made_up || norm_of(error_in(Weights(scaling.order(), 1), x, residual), system) < no_digit)
    return error;
  return std::nullopt;
}

}  // namespace granary::lu::detail
