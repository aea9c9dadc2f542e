// The error bound is that of LAPACK's expert drivers, |A^-1| (|r| + u (|A| |x| + |b|)). The units of the equations
// drop out of it, where a condition number would call diag(1, 1e-20) singular.
#include "core/lu/detail/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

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

double error_in(Weights const& units, FactoredSystem const& system, std::vector<double> const& x,
                Residual const& residual) {
  auto const doubt = worst_of_columns(system.scaling.order(), column_norms(x, units), [&](Index i) {
    return std::abs(residual.values[i]) + static_cast<long double>(f64_roundoff) * residual.sizes[i];
  });
  return static_cast<double>(largest_effect(units, system.inverse, doubt));
}

/// Skeel's condition number: the relative error of unknowns of these sizes, over that of the entries.
double condition_for(std::vector<double> const& unknowns, FactoredSystem const& system) {
  if (!std::all_of(unknowns.begin(), unknowns.end(), [](double size) { return size > 0; }))
    return std::numeric_limits<double>::infinity();
  auto const terms = system.residual(std::vector<double>(unknowns.size()), unknowns).sizes;
  Weights units;
  for (double const size : unknowns) units.push_back(1.0L / size);
  return static_cast<double>(largest_effect(units, system.inverse, {terms.begin(), terms.end()}));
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

double estimate_condition(FactoredSystem const& system) {
  Scaling const& scaling = system.scaling;
  long double const inverse_norm = estimate_norm(scaling.column_factors(), system.inverse, scaling.row_factors());
  return static_cast<double>(scaling.users_norm() * inverse_norm);
}

std::optional<double> bound_error(FactoredSystem const& system, std::vector<double> const& x,
                                  Residual const& residual) {
  Scaling const& scaling = system.scaling;
  Weights const ones(scaling.order(), 1);
  // First the matrix, since a b that avoids its singular part would hide that.
  auto const plain_condition = static_cast<double>(largest_effect(ones, system.inverse, scaling.row_norms()));
  double const unavoidable = error_of_matrix(system, x, plain_condition);
  if (!(unavoidable < no_digit)) return std::nullopt;
  // The estimates are those of the factors, which may be further from singular than the matrix.
  if (system.inverse.roundoff * plain_condition > 1e-6 && is_singular(scaling, system.inverse.apply))
    return std::nullopt;

  double const error = error_in(scaling.column_factors(), system, x, residual);
  if (error < no_digit) return error;
  // Units alone can take all digits, where a column is so small that its unknown is lost in the rounding of b. The
  // other unknowns are then still good, and a b that nobody asked for is no reason to fail.
  if (unavoidable < harmless && (scaling.system().b_is_made_up || error_in(ones, system, x, residual) < no_digit))
    return error;
  return std::nullopt;
}

}  // namespace granary::lu::detail
