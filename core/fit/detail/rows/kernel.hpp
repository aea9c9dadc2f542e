// A thread takes one fit from its start to its errors. These are core/minimize's Levenberg-Marquardt steps, for small
// dense matrices and without its second attempts.
#pragma once

#include "core/fit/detail/bins.hpp"
#include "core/fit/host/rows.hpp"

namespace granary::fit::detail {

inline constexpr int most_free = 12;

/// The lower triangle of a symmetric matrix, row by row.
struct Triangle {
  double entry[most_free * (most_free + 1) / 2];

  KOKKOS_FORCEINLINE_FUNCTION double& operator()(int i, int j) { return entry[i * (i + 1) / 2 + j]; }
  KOKKOS_FORCEINLINE_FUNCTION double operator()(int i, int j) const { return entry[i * (i + 1) / 2 + j]; }

  /// Becomes the Cholesky factor of `matrix` plus `diagonal`, if that is positive. The rows of `held` parameters count
  /// as the unit matrix's.
  KOKKOS_INLINE_FUNCTION bool factor(Triangle const& matrix, double const* diagonal, unsigned held, int n) {
    auto& lower = *this;
    for (int i = 0; i < n; ++i)
      for (int j = 0; j <= i; ++j) {
        bool const is_held = ((held >> i | held >> j) & 1U) != 0;
        double const given = is_held ? (i == j ? 1 : 0) : matrix(i, j) + (i == j ? diagonal[i] : 0);
        double rest = given;
        for (int k = 0; k < j; ++k) rest -= lower(i, k) * lower(j, k);
        if (i == j && !(rest > 2e-14 * ::fabs(given))) return false;
        lower(i, j) = i == j ? 1 / ::sqrt(rest) : rest * lower(j, j);  // the diagonal is kept inverted
      }
    return true;
  }

  KOKKOS_INLINE_FUNCTION void solve(double* x, int n) const {
    auto const& lower = *this;
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < i; ++k) x[i] -= lower(i, k) * x[k];
      x[i] *= lower(i, i);
    }
    for (int i = n - 1; i >= 0; --i) {
      for (int k = i + 1; k < n; ++k) x[i] -= lower(k, i) * x[k];
      x[i] *= lower(i, i);
    }
  }
};

/// Over the free parameters.
struct RowPoint {
  double values[most_free];
  double statistic;
  double gradient[most_free];
  Triangle curvature;
};

struct FreeParameter {
  int number;
  int slot;  ///< of its derivative
  double factor;
  double lower, upper;
};

struct RowKernel {
  static constexpr int most_passes = 300;

  Instruction const* program;
  int length, slot_count, scratch_level, value_slot;
  int parameters, n;  ///< all, and the free ones
  FreeParameter free[most_free];
  bool is_poisson;
  Errors errors_from;
  Index fits;
  int bins;
  double const *x, *y, *sigma, *starts;
  double *values, *errors, *statistic;
  RowStatus* status;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    ThreadSlots const slots{scratch<double>(team, Index{slot_count} * ThreadSlots::size, scratch_level) +
                            team.team_rank() * lanes<double>};
    // Interleaved, so that a stretch of hard rows is shared out.
    for (Index row = Index{team.league_rank()} * threads + team.team_rank(); row < fits;
         row += Index{team.league_size()} * threads) {
      for (int p = 0; p < parameters; ++p) {
        set_parameter(slots, p, values[row * parameters + p] = starts[row * parameters + p]);
        errors[row * parameters + p] = 0;
      }
      RowPoint points[2];
      RowPoint* here = points;
      for (int i = 0; i < n; ++i) here->values[i] = starts[row * parameters + free[i].number];
      RowStatus outcome =
          evaluate(slots, row, *here) ? descend(slots, row, here, points + 1) : RowStatus::undefined_at_start;
      if (outcome == RowStatus::converged) outcome = find_errors(slots, row, *here, points[here == points ? 1 : 0]);
      for (int i = 0; i < n; ++i) {
        values[row * parameters + free[i].number] = here->values[i];
        if (outcome != RowStatus::converged) errors[row * parameters + free[i].number] = __builtin_nan("");
      }
      statistic[row] = here->statistic;
      status[row] = outcome;
    }
  }

  static KOKKOS_FORCEINLINE_FUNCTION void set_parameter(ThreadSlots slots, int number, double value) {
    for (int k = 0; k < batch; ++k) slots.set(1 + number, k, splat(value));
  }

  /// Returns whether all is finite.
  GRANARY_OUT_OF_LINE bool evaluate(ThreadSlots slots, Index row, RowPoint& point) const {
    for (int i = 0; i < n; ++i) set_parameter(slots, free[i].number, point.values[i]);
    V total{};
    V sums[most_free * (most_free + 3) / 2];  // for each parameter its slope, and then its row of the curvature
    for (int term = 0; term < n * (n + 3) / 2; ++term) sums[term] = V{};
    for (int first = 0; first < bins; first += batch * lanes<double>) {
      GRANARY_UNROLL
      for (int k = 0; k < batch; ++k) slots.set(0, k, fetch(x, first + k * lanes<double>, bins));
      interpret(program, length, slots, nullptr);
      Contribution bin[batch];
      GRANARY_UNROLL
      for (int k = 0; k < batch; ++k) {
        int const at = first + k * lanes<double>;
        V const mu = slots.get(value_slot, k);
        V const count = fetch(y + row * bins, at, bins);
        V const error = sigma != nullptr ? fetch(sigma + row * bins, at, bins) : splat(1.0);
        bin[k] = only_first(is_poisson ? poisson(mu, count) : least_squares(mu, count, error), bins - at);
        total += bin[k].statistic;
      }
      add_derivatives(slots, bin, sums);
    }
    double all = point.statistic = sum_lanes<double>(total);
    for (int i = 0, term = 0; i < n; ++i) {
      all += point.gradient[i] = 2 * free[i].factor * sum_lanes<double>(sums[term++]);
      for (int j = 0; j <= i; ++j)
        all += point.curvature(i, j) = 2 * free[i].factor * free[j].factor * sum_lanes<double>(sums[term++]);
    }
    return ::fabs(all) < double{infinity};
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_derivatives(ThreadSlots slots, Contribution const (&bin)[batch], V* sums) const {
    for (int i = 0; i < n; ++i) {
      V weighted[batch];
      V slope = *sums;
      GRANARY_UNROLL
      for (int k = 0; k < batch; ++k) {
        V const d = derivative(slots, free[i].slot, k);
        slope += bin[k].r * d;
        weighted[k] = bin[k].w * d;
      }
      *sums++ = slope;
      for (int j = 0; j <= i; ++j) {
        V sum = *sums;
        GRANARY_UNROLL
        for (int k = 0; k < batch; ++k) sum += weighted[k] * derivative(slots, free[j].slot, k);
        *sums++ = sum;
      }
    }
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION double unit(RowPoint const& point) const {
    return errors_from == Errors::scaled_curvature ? point.statistic / (bins - n) : 1;
  }

  /// A bit for each parameter that is pressed against a limit.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION unsigned held(RowPoint const& point) const {
    unsigned bits = 0;
    for (int i = 0; i < n; ++i)
      if ((point.values[i] <= free[i].lower && point.gradient[i] >= 0) ||
          (point.values[i] >= free[i].upper && point.gradient[i] <= 0))
        bits |= 1U << i;
    return bits;
  }

  /// Sets the values of `next`, and returns the fall that the step promises: 0 if it is lost in rounding, and infinity
  /// if there is no step.
  KOKKOS_INLINE_FUNCTION double step(RowPoint const& here, double damping, double const* scale, RowPoint& next) const {
    unsigned const bits = held(here);
    double uphill[most_free];
    for (int i = 0; i < n; ++i) uphill[i] = scale[i] > 0 ? damping * scale[i] : 1;
    if (!next.curvature.factor(here.curvature, uphill, bits, n)) return double{infinity};
    for (int i = 0; i < n; ++i) uphill[i] = (bits >> i & 1U) != 0 ? 0 : here.gradient[i];
    next.curvature.solve(uphill, n);
    double fall = 0;
    double length2 = 0;
    double size2 = 0;
    for (int i = 0; i < n; ++i) {
      next.values[i] = smaller(larger(here.values[i] - uphill[i], free[i].lower), free[i].upper);
      fall += uphill[i] * here.gradient[i] / 2;
      length2 += here.curvature(i, i) * uphill[i] * uphill[i];
      size2 += here.curvature(i, i) * here.values[i] * here.values[i];
    }
    return length2 <= 1e-22 * size2 ? 0 : fall;
  }

  KOKKOS_INLINE_FUNCTION RowStatus descend(ThreadSlots slots, Index row, RowPoint*& here, RowPoint* next) const {
    double scale[most_free] = {};
    double damping = 1e-3;
    double distance = 0;
    bool moved = true;
    for (int pass = 0; pass < most_passes && damping < 1e15; ++pass) {
      if (moved) {
        for (int i = 0; i < n; ++i) scale[i] = larger(0.5 * scale[i], here->curvature(i, i));
        distance = step(*here, 1e-13, scale, *next);
        if (distance <= 1e-8 * unit(*here)) break;
      }
      moved = step(*here, damping, scale, *next) < double{infinity} && evaluate(slots, row, *next) &&
              next->statistic < here->statistic;
      damping = moved ? larger(0.1 * damping, 1e-12) : 8 * damping;
      if (!moved) continue;
      RowPoint* const left = here;
      here = next;
      next = left;
    }
    return distance <= 1e-4 * unit(*here) ? RowStatus::converged : RowStatus::no_minimum;
  }

  KOKKOS_INLINE_FUNCTION RowStatus find_errors(ThreadSlots slots, Index row, RowPoint& here, RowPoint& spare) const {
    unsigned const bits = held(here);
    double column[most_free] = {};
    Triangle factor;
    if (!factor.factor(here.curvature, column, bits, n)) return RowStatus::undetermined;
    if (errors_from == Errors::hessian) {
      // Row i takes the curvature's place once it has given that row's step.
      for (int i = 0; i < n; ++i) {
        if ((bits >> i & 1U) != 0) continue;
        double const size = larger(1e-3 * ::sqrt(2 / here.curvature(i, i)), 1e-11 * ::fabs(here.values[i]));
        for (int j = 0; j < n; ++j) spare.values[j] = here.values[j];
        spare.values[i] += here.values[i] + size <= free[i].upper ? size : -size;
        if (!evaluate(slots, row, spare)) return RowStatus::no_minimum;
        for (int j = 0; j <= i; ++j)
          here.curvature(i, j) = (spare.gradient[j] - here.gradient[j]) / (spare.values[i] - here.values[i]);
      }
      if (!factor.factor(here.curvature, column, bits, n)) return RowStatus::no_minimum;
    }
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) column[j] = i == j && (bits >> i & 1U) == 0 ? 1 : 0;
      factor.solve(column, n);
      errors[row * parameters + free[i].number] = ::sqrt(2 * unit(here) * column[i]);
    }
    return RowStatus::converged;
  }
};

}  // namespace granary::fit::detail
