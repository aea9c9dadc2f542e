#include "core/lu/detail/source.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "core/lu/detail/balance.hpp"
#include "core/lu/detail/block_inverses.hpp"
#include "core/lu/detail/grid/grid_factors.hpp"
#include "core/lu/detail/scaled_tiles.hpp"
#include "core/lu/detail/triangular.hpp"
#include "core/runtime/device/launch.hpp"
#include "core/runtime/host/numbers.hpp"

namespace granary::lu::detail {

using namespace runtime;

/// The sum of the sizes in each column.
template <class T>
std::vector<double> column_norms_of(Exec const& exec, MatrixBlock<T> a) {
  auto const sums = allocate<Vector<double>>("granary::lu::column_sums", a.columns);
  Teams const teams(exec, static_cast<int>(a.columns), smaller(on_gpu ? 128 : 1, limits().team_size));
  Kokkos::parallel_for(
      "granary::lu::column_sums", teams, KOKKOS_LAMBDA(Team const& team) {
        Index const j = team.league_rank();
        double total = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, a.rows), [&](Index i, double& sum) { sum += ::fabs(double{a(i, j)}); },
            total);
        if (team.team_rank() == 0) sums(j) = total;
      });
  return to_host(exec, sums);
}

/// Infinite if there is a NaN.
template <class T>
double largest_in_upper_triangle(Exec const& exec, MatrixBlock<T> a, BlockCyclic const& part) {
  std::vector<Index> own_heights(a.columns);
  for (Index j = 0; j < a.columns; ++j) own_heights[j] = part.rows.count_before(part.columns.global(j) + 1);
  auto const heights = to_device(exec, "granary::lu::heights", own_heights);
  double largest = 0;
  Kokkos::parallel_reduce(
      "granary::lu::growth", Range(exec, 0, a.columns),
      KOKKOS_LAMBDA(Index j, double& most) {
        for (Index i = 0; i < heights(j); ++i) note_error(most, a(i, j));
      },
      Kokkos::Max<double>(largest));
  return larger(largest, 0.0);
}

namespace {

/// Calls solve(columns in T), with each column brought to a size of about 1 meanwhile.
template <class T, class Solve>
void solve_normalised(std::vector<double>& values, Index n, Solve const& solve) {
  std::vector<int> exponents(values.size() / n);
  std::vector<T> narrow(values.size());
  for (Index k = 0; k < std::ssize(exponents); ++k) {
    double largest = 0;
    for (Index i = k * n; i < (k + 1) * n; ++i) largest = larger(largest, std::abs(values[i]));
    if (std::isfinite(largest)) std::frexp(largest, &exponents[k]);
    for (Index i = k * n; i < (k + 1) * n; ++i)
      narrow[i] = static_cast<T>(times_power_of_two(values[i], -exponents[k]));
  }
  solve(narrow);
  for (Index k = 0; k < std::ssize(exponents); ++k)
    for (Index i = k * n; i < (k + 1) * n; ++i) values[i] = times_power_of_two(narrow[i], exponents[k]);
}

/// From two functions that solve for a vector of T in place.
template <class T, class Plain, class Transposed>
Inverse inverse_from(Index n, Plain const& plain, Transposed const& transposed) {
  return {[=](std::vector<double>& values) { solve_normalised<T>(values, n, plain); },
          [=](std::vector<double>& values) { solve_normalised<T>(values, n, transposed); },
          std::numeric_limits<T>::epsilon() / 2};
}

/// Of each column: row i goes to the factors' order, where it is row rows[i] of A, or back.
template <class T>
std::vector<T> permuted(std::vector<T> const& values, std::vector<int> const& rows, bool goes_back) {
  std::vector<T> result(values.size());
  for (std::size_t first = 0; first < values.size(); first += rows.size())
    for (std::size_t i = 0; i < rows.size(); ++i)
      result[first + (goes_back ? rows[i] : i)] = values[first + (goes_back ? i : rows[i])];
  return result;
}

/// Keeps f32's digits, but f64's range.
double with_digits_of_f32(double value) {
  int exponent = 0;
  double const fraction = static_cast<float>(std::frexp(value, &exponent));
  return std::ldexp(fraction, exponent);
}

}  // namespace

template <class T>
Inverse inverse_of(Exec const& exec, Factors<T> const& factors) {
  auto const n = static_cast<Index>(factors.rows.size());
  auto const plain = [=](std::vector<T>& values) {
    auto const b = allocate<Matrix<T>>("granary::lu::b", n, std::ssize(values) / n);
    upload<T>(exec, values, b.data());
    values = to_host(exec, solve<T>(exec, factors, b));
  };
  auto const transposed = [=, rows = to_host(exec, factors.rows)](std::vector<T>& values) {
    auto const b = to_device(exec, "granary::lu::b", values);
    MatrixBlock<T> const columns{b.data(), n, std::ssize(values) / n, n};
    solve_upper_transposed(exec, block_of(factors.lu), columns);
    solve_lower_transposed(exec, block_of(factors.lu), columns);
    values = permuted(to_host(exec, b), rows, /*goes_back=*/true);
  };
  return inverse_from<T>(n, plain, transposed);
}

template <class T>
Inverse quick_inverse_of(Exec const& exec, Factors<T> const& factors) {
  auto const n = static_cast<Index>(factors.rows.size());
  auto const inverses = std::make_shared<BlockInverses<T>>(exec, n);
  inverses->invert(block_of(factors.lu));
  auto const solver = [&](bool transposed) {
    return [=, kept_alive = factors.lu, rows = to_host(exec, factors.rows)](std::vector<T>& values) {
      Index const count = std::ssize(values) / n;
      auto const both = allocate<Matrix<T>>("granary::lu::b", n, 2 * count);
      if (!transposed) values = permuted(values, rows, /*goes_back=*/false);
      upload<T>(exec, values, both.data());
      inverses->solve({both.data(), n, count, n}, {both.data() + n * count, n, count, n}, transposed);
      download<T>(exec, both.data(), values);
      if (transposed) values = permuted(values, rows, /*goes_back=*/true);
    };
  };
  return inverse_from<T>(n, solver(false), solver(true));
}

template <class T>
Inverse inverse_of(GridFactors<T> const& factors) {
  auto const plain = [&factors](std::vector<T>& values) { factors.solve(values); };
  Index const n = factors.order();
  auto const transposed = [&factors, n](std::vector<T>& values) {
    for (auto first = values.begin(); first != values.end(); first += n) {
      std::vector<T> column(first, first + n);
      factors.solve_transposed(column);
      std::copy(column.begin(), column.end(), first);
    }
  };
  return inverse_from<T>(n, plain, transposed);
}

Source::Source(Exec const& exec, Ranks const& ranks, std::optional<System> const& system, Settings const& settings)
    : exec_(exec),
      ranks_(ranks),
      n_(settings.n),
      part_(settings.part.value_or(undivided(settings.n))),
      generated_(exec, settings.n, settings.condition),
      condition_(settings.condition) {
  if (system) scaling_.emplace(*system);
}

template <class T>
void Source::load_matrix(MatrixBlock<T> a) const {
  if (scaling_) return load_scaled(exec_, scaling_->system(), scaling_->powers(), a);
  for_runs(part_.columns, n_, [&](Index column, Index first_column, Index columns) {
    for_runs(part_.rows, n_, [&](Index row, Index first_row, Index rows) {
      generated_.fill(exec_, a.part(row, column, rows, columns), first_row, first_column);
    });
  });
}

std::vector<double> Source::right_hand_sides() const {
  if (scaling_) return scaling_->right_hand_sides();
  auto const b = allocate<Matrix<double>>("granary::lu::b", n_, 1);
  generated_.fill(exec_, block_of(b), 0, n_);
  return to_host(exec_, b);
}

bool Source::has_grown() const {
  return growth_ > 8 * static_cast<double>(n_);  // growth beyond n is all but unknown, except of this kind
}

template <class T>
bool Source::reorders_after(MatrixBlock<T> factors) {
  if (!scaling_) return false;
  double const largest = ranks_.max(largest_in_upper_triangle(exec_, factors, part_));
  growth_ = largest == 0 ? 1 : largest / scaling_->largest_entry();
  if (!has_grown() || reorderings_ == 2) return false;
  std::vector<Index> order(n_);
  std::iota(order.rbegin(), order.rend(), 0);
  if (++reorderings_ == 2) std::shuffle(order.begin(), order.end(), std::mt19937_64(n_));
  scaling_->reorder_columns(std::move(order));
  return true;
}

bool Source::rescales_after(Run const& run) {
  if (!scaling_ || !may_have_poor_pivots(run)) return false;
  Scaling balanced(scaling_->system(), balancing_exponents(scaling_->system()));
  if (balanced.resembles(*scaling_)) return false;
  scaling_.emplace(std::move(balanced));
  reorderings_ = 0;
  return true;
}

Fault Source::judge(Run& run, Inverse const& inverse, std::vector<double> x, Precision precision) {
  System const& users = scaling_->system();
  auto const residual = [&](std::vector<double> const& b, std::vector<double> const& unknowns) {
    return residual_of(exec_, users, scaling_->powers(), b, unknowns);
  };
  FactoredSystem const system{*scaling_, inverse, residual};
  bool const has_overflowed = !all_finite(x);
  Residual const last = has_overflowed ? Residual() : refine_solution(system, right_hand_sides(), x);
  std::optional<double> bound;
  if (!has_overflowed && all_finite(last.values)) bound = bound_error(system, x, last, conditioning_);
  if (!conditioning_) conditioning_ = estimate_conditioning(system);
  run.condition_estimate = conditioning_->users;
  if (has_overflowed) return Fault::overflow;
  run.refined_fully = is_down_to_rounding(last);
  if (!bound) return Fault::singular;
  run.error_bound = larger(*bound, unit_roundoff(Precision::f64));
  if (precision == Precision::f32) {
    for (double& value : x) value = with_digits_of_f32(value);
    *run.error_bound += unit_roundoff(precision);
  }

  auto unknowns = scaling_->users_unknowns(x);
  if (!unknowns) {  // the arithmetic can still be checked on the scaled system
    double worst = 0;
    double largest = 0;
    for (double const value : last.values) note_error(worst, value);
    for (double const value : last.sizes) note_error(largest, value);
    run.scaled_residual = scaled_residual(worst, 0, 0, largest, n_, precision);
    return Fault::out_of_range;
  }
  run.x = std::move(*unknowns);
  run.scaled_residual = users.on_device.empty() ? scaled_residual(users, run.x, precision)
                                                : scaled_residual_on_device(exec_, *scaling_, run.x, precision);
  return Fault::none;
}

Run Source::conclude(Determinant determinant, Inverse const& inverse, std::vector<double> x, Precision precision) {
  conditioning_.reset();
  return conclude_again(determinant, inverse, std::move(x), precision);
}

Run Source::conclude_again(Determinant determinant, Inverse const& inverse, std::vector<double> x,
                           Precision precision) {
  Run run;
  run.sign = determinant.sign;
  run.log10_abs_det = determinant.log10_abs;
  run.scaled_residual = infinity;
  if (determinant.sign == 0) {
    run.fault = Fault::singular;
    run.condition_estimate = infinity;
  } else if (scaling_) {
    run.sign *= scaling_->sign_of_order();
    run.log10_abs_det += scaling_->log10_determinant();
    run.fault = judge(run, inverse, std::move(x), precision);
  } else {
    run.scaled_residual = generated_.scaled_residual(exec_, x, precision, ranks_);
    run.x = std::move(x);
    if (unit_roundoff(precision) * condition_.value_or(1) >= no_digit) run.fault = Fault::singular;
  }

  if (scaling_) run.pivot_growth = growth_;
  run.reordered = reorderings_ > 0;
  if (has_grown() && !(run.scaled_residual <= residual_limit)) run.fault = Fault::pivot_growth;
  run.singular = run.fault == Fault::singular || run.fault == Fault::overflow;
  if (run.singular || run.fault == Fault::pivot_growth) {
    run.sign = 0;
    run.log10_abs_det = -infinity;
  }
  if (run.fault != Fault::none) {
    run.x.clear();
    run.error_bound = infinity;
  }
  return run;
}

template <class T>
double Source::generated_condition(Inverse const& inverse, MatrixBlock<T> room) const {
  Weights const ones(n_, 1);
  auto const inverse_norm = static_cast<double>(estimate_norm(ones, inverse, ones));
  load_matrix(room);
  auto const own = column_norms_of(exec_, room);
  std::vector<double> norms(n_);
  for (Index j = 0; j < room.columns; ++j) norms[part_.columns.global(j)] = own[j];
  ranks_.sum(norms);
  return *std::max_element(norms.begin(), norms.end()) * inverse_norm;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRANARY_INSTANTIATE_SOURCE(T)                                \
  template Inverse inverse_of(Exec const&, Factors<T> const&);       \
  template Inverse quick_inverse_of(Exec const&, Factors<T> const&); \
  template Inverse inverse_of(GridFactors<T> const&);                \
  template void Source::load_matrix(MatrixBlock<T>) const;           \
  template bool Source::reorders_after(MatrixBlock<T>);              \
  template double Source::generated_condition(Inverse const&, MatrixBlock<T>) const;
// NOLINTEND(bugprone-macro-parentheses)
GRANARY_INSTANTIATE_SOURCE(float)
GRANARY_INSTANTIATE_SOURCE(double)

}  // namespace granary::lu::detail
