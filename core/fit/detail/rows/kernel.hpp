// A thread takes one fit from its start to its errors. These are core/minimize's Levenberg-Marquardt steps, for small
// dense matrices and without its ways out of trouble. A row counts as converged only at a plain minimum; the host fits
// the others again.
#pragma once

#include "core/fit/detail/rows/statistic.hpp"
#include "core/fit/host/rows.hpp"

namespace granary::fit::detail {

struct RowKernel : RowStatistic {
  static constexpr int most_passes = 300;

  int scratch_level;
  int parameters;  ///< the fixed ones included
  Errors errors_from;
  bool tries_other_sides;
  Index first_row, end_row;
  double const* starts;
  double *values, *errors, *statistic;
  RowStatus* status;

  /// A fit that is under way.
  struct Fit {
    ThreadSlots slots;
    Index row;
    RowPoint *here, *next;
    unsigned ends_at_zero;  ///< the parameters for which 0 serves as a limit, since the statistic is undefined below
    unsigned pinned;        ///< those that stay where they are for now
  };

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    ThreadSlots const slots{scratch<double>(team, Index{slot_count} * ThreadSlots::size, scratch_level) +
                            team.team_rank() * lanes<double>};
    // Interleaved, so that a stretch of hard rows is shared out.
    for (Index row = first_row + Index{team.league_rank()} * threads + team.team_rank(); row < end_row;
         row += Index{team.league_size()} * threads) {
      for (int p = 0; p < parameters; ++p) {
        set_parameter(slots, p, values[row * parameters + p] = starts[row * parameters + p]);
        errors[row * parameters + p] = 0;
      }
      RowPoint points[2];
      Fit fit{slots, row, points, points + 1, 0, 0};
      for (int i = 0; i < n; ++i) fit.here->values[i] = starts[row * parameters + free[i].number];
      conclude(fit, evaluate(slots, row, *fit.here) ? descend(fit) : RowStatus::undefined_at_start);
      for (int k = 0; k < 2 * n && tries_other_sides && status[row] == RowStatus::converged; ++k)
        try_other_side(fit, k / 2, k % 2 == 0);
    }
  }

  /// Stores the point here as the row's result.
  KOKKOS_INLINE_FUNCTION void conclude(Fit const& fit, RowStatus outcome) const {
    if (outcome == RowStatus::converged) outcome = find_errors(fit);
    for (int i = 0; i < n; ++i) {
      values[fit.row * parameters + free[i].number] = fit.here->values[i];
      if (outcome != RowStatus::converged) errors[fit.row * parameters + free[i].number] = __builtin_nan("");
    }
    statistic[fit.row] = fit.here->statistic;
    status[fit.row] = outcome;
  }

  /// As core/minimize/detail/other_side.hpp describes, from the row's stored result, but not from the opposite limit.
  KOKKOS_INLINE_FUNCTION void try_other_side(Fit fit, int i, bool from_limit) const {
    if (!find_other_side(fit, i, from_limit)) return;
    move_on(fit);
    RowStatus outcome = RowStatus::no_minimum;
    for (int stage = 0; stage < 2; ++stage) {
      fit.pinned = stage == 0 ? 1U << i : 0;
      outcome = descend(fit);
    }
    if (outcome == RowStatus::converged && fit.here->statistic < statistic[fit.row] - 1e-3) conclude(fit, outcome);
  }

  /// Makes the next point the one from which to look, if parameter i has ended on or near a limit.
  KOKKOS_INLINE_FUNCTION bool find_other_side(Fit& fit, int i, bool from_limit) const {
    for (int j = 0; j < n; ++j) fit.here->values[j] = values[fit.row * parameters + free[j].number];
    double const value = fit.here->values[i];
    double const error = errors[fit.row * parameters + free[i].number];
    bool const ends_at_zero = lower(fit, i) < 0 && free[i].upper > 0 && ::fabs(value) < 3 * error &&
                              !try_value(fit, i, larger(smaller(value, 0.0) - error, free[i].lower));
    if (ends_at_zero && value >= 0) fit.ends_at_zero |= 1U << i;
    double const sign = ends_at_zero || value - lower(fit, i) <= free[i].upper - value ? 1 : -1;
    double const limit = ends_at_zero ? 0 : sign > 0 ? lower(fit, i) : free[i].upper;
    if (!(::fabs(value - limit) <= 3 * error) || free[i].lower == free[i].upper) return false;
    return from_limit ? sign * (value - limit) > 0 && try_value(fit, i, limit) : find_well_inside(fit, i, sign, error);
  }

  /// Makes the next point one where the statistic has risen by nearly 9 along parameter i.
  KOKKOS_INLINE_FUNCTION bool find_well_inside(Fit const& fit, int i, double sign, double error) const {
    RowPoint& here = *fit.here;
    evaluate(fit.slots, fit.row, here);
    double const room = sign > 0 ? free[i].upper - here.values[i] : here.values[i] - lower(fit, i);
    double distance = smaller(error > 0 ? 3 * error : 8 / ::fabs(here.gradient[i]), room / 2);
    for (int tries = 0; tries < 20; ++tries, distance /= 2)
      if (try_value(fit, i, here.values[i] + sign * distance) && fit.next->statistic < here.statistic + 9) return true;
    return false;
  }

  static KOKKOS_INLINE_FUNCTION void move_on(Fit& fit) {
    RowPoint* const left = fit.here;
    fit.here = fit.next;
    fit.next = left;
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION double unit(RowPoint const& point) const {
    return errors_from == Errors::scaled_curvature ? point.statistic / (bins - n) : 1;
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION double lower(Fit const& fit, int i) const {
    return has_bit(fit.ends_at_zero, i) ? 0 : free[i].lower;
  }

  /// The parameters that are pinned, or pressed against a limit.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION unsigned held(Fit const& fit, RowPoint const& point) const {
    unsigned bits = fit.pinned;
    for (int i = 0; i < n; ++i)
      if ((point.values[i] <= lower(fit, i) && point.gradient[i] >= 0) ||
          (point.values[i] >= free[i].upper && point.gradient[i] <= 0))
        bits |= 1U << i;
    return bits;
  }

  /// Makes the next point this one with another value for parameter i. Returns whether all is finite there.
  KOKKOS_INLINE_FUNCTION bool try_value(Fit const& fit, int i, double value) const {
    for (int j = 0; j < n; ++j) fit.next->values[j] = j == i ? value : fit.here->values[j];
    return evaluate(fit.slots, fit.row, *fit.next);
  }

  /// Whether the statistic is undefined below parameter i's 0, within one error and before it can fall by 0.01.
  KOKKOS_INLINE_FUNCTION bool is_undefined_below_zero(Fit const& fit, int i) const {
    double const distance = smaller(0.01 / fit.here->gradient[i], reach(*fit.here, i));
    return !try_value(fit, i, larger(-distance, free[i].lower));
  }

  /// Sets the values of the next point, and returns the fall that the step promises: 0 if it is lost in rounding, and
  /// infinity if there is no step.
  KOKKOS_INLINE_FUNCTION double step(Fit const& fit, double damping, double const* scale) const {
    RowPoint const& here = *fit.here;
    RowPoint& next = *fit.next;
    unsigned const bits = held(fit, here);
    double uphill[most_free];
    for (int i = 0; i < n; ++i) uphill[i] = scale[i] > 0 ? damping * scale[i] : 1;
    if (!next.curvature.factor(here.curvature, uphill, bits, n, 2e-14)) return double{infinity};
    for (int i = 0; i < n; ++i) uphill[i] = has_bit(bits, i) ? 0 : here.gradient[i];
    next.curvature.solve(uphill, n);
    double fall = 0;
    double length2 = 0;
    double size2 = 0;
    for (int i = 0; i < n; ++i) {
      next.values[i] = smaller(larger(here.values[i] - uphill[i], lower(fit, i)), free[i].upper);
      fall += uphill[i] * here.gradient[i] / 2;
      length2 += here.curvature(i, i) * uphill[i] * uphill[i];
      size2 += here.curvature(i, i) * here.values[i] * here.values[i];
    }
    return length2 <= 1e-22 * size2 ? 0 : fall;
  }

  /// The curvature of counts grows without bound as their mean goes to 0, so steps only ever cover a part of the way
  /// to a limit there. This puts a parameter that is within one error of a limit onto it, if it then stays there.
  KOKKOS_INLINE_FUNCTION bool jump_to_limit(Fit& fit) const {
    RowPoint const& here = *fit.here;
    for (int i = 0; i < n; ++i) {
      bool const falls = here.gradient[i] > 0;
      bool const may_end_at_zero = falls && lower(fit, i) < 0 && here.values[i] >= 0;
      double const limit = may_end_at_zero ? 0 : falls ? lower(fit, i) : free[i].upper;
      double const room = here.values[i] - limit;
      if (has_bit(fit.pinned, i) || !(room * room * here.curvature(i, i) < 2)) continue;
      if (may_end_at_zero && !is_undefined_below_zero(fit, i)) continue;
      if (may_end_at_zero) fit.ends_at_zero |= 1U << i;
      if (room != 0 && try_value(fit, i, limit) && fit.next->statistic <= here.statistic &&
          has_bit(held(fit, *fit.next), i))
        return true;
    }
    return false;
  }

  KOKKOS_INLINE_FUNCTION RowStatus descend(Fit& fit) const {
    double scale[most_free] = {};
    double damping = 1e-3;
    double distance = 0;
    bool moved = true;
    for (int pass = 0; pass < most_passes && damping < 1e15; ++pass) {
      if (moved) {
        for (int i = 0; i < n; ++i) scale[i] = larger(0.5 * scale[i], fit.here->curvature(i, i));
        distance = step(fit, 1e-13, scale);
      }
      bool const has_arrived = distance <= (fit.pinned != 0 ? 1e-3 : 1e-8) * unit(*fit.here);
      moved = is_poisson && (has_arrived || pass % 4 == 3) && jump_to_limit(fit);
      if (!moved) {
        if (has_arrived) break;
        moved = step(fit, damping, scale) < double{infinity} && evaluate(fit.slots, fit.row, *fit.next) &&
                fit.next->statistic < fit.here->statistic;
        damping = moved ? larger(0.1 * damping, 1e-12) : 8 * damping;
      }
      if (moved) move_on(fit);
    }
    return distance <= 1e-6 * unit(*fit.here) ? RowStatus::converged : RowStatus::no_minimum;
  }

  /// The error of parameter i with the others held.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION double reach(RowPoint const& point, int i) const {
    return ::sqrt(2 * unit(point) / point.curvature(i, i));
  }

  /// Steps end on a saddle only by symmetry, which keeps a parameter where it started.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION bool may_be_saddle(Fit const& fit, unsigned bits) const {
    for (int i = 0; i < n; ++i) {
      double const change = fit.here->values[i] - starts[fit.row * parameters + free[i].number];
      if (!has_bit(bits, i) && ::fabs(change) < 1e-3 * reach(*fit.here, i)) return true;
    }
    return false;
  }

  /// Replaces the curvature by the Hessian, and factors that. Returns whether it shows a minimum here.
  KOKKOS_INLINE_FUNCTION bool factor_hessian(Fit const& fit, unsigned bits, Triangle& factor) const {
    RowPoint& here = *fit.here;
    // Row i takes the curvature's place once it has given that row's step.
    for (int i = 0; i < n; ++i) {
      if (has_bit(bits, i)) continue;
      double const size = larger(1e-3 * reach(here, i), 1e-11 * ::fabs(here.values[i]));
      if (!try_value(fit, i, here.values[i] + (here.values[i] + size <= free[i].upper ? size : -size))) return false;
      for (int j = 0; j <= i; ++j)
        here.curvature(i, j) = (fit.next->gradient[j] - here.gradient[j]) / (fit.next->values[i] - here.values[i]);
    }
    double uphill[most_free] = {};
    if (!factor.factor(here.curvature, uphill, bits, n, 1e-7)) return false;
    for (int i = 0; i < n; ++i) uphill[i] = has_bit(bits, i) ? 0 : here.gradient[i];
    factor.solve(uphill, n);
    double fall = 0;
    for (int i = 0; i < n; ++i) fall += uphill[i] * here.gradient[i] / 2;
    return fall <= 1e-6 * unit(here);
  }

  KOKKOS_INLINE_FUNCTION RowStatus find_errors(Fit const& fit) const {
    RowPoint const& here = *fit.here;
    unsigned const bits = held(fit, here);
    for (int i = 0; i < n; ++i) {
      if (!has_bit(bits, i)) continue;
      // Without a slope, a limit need not be the best value. And the edge below 0 moves with the other parameters.
      bool const is_at_edge = has_bit(fit.ends_at_zero, i) && here.values[i] == 0;
      if (here.gradient[i] == 0 || (is_at_edge && !is_undefined_below_zero(fit, i))) return RowStatus::no_minimum;
    }
    double column[most_free] = {};
    Triangle factor;
    if (!factor.factor(here.curvature, column, bits, n, 1e-11)) return RowStatus::undetermined;
    bool const wants_hessian = errors_from == Errors::hessian;
    if (wants_hessian && !factor_hessian(fit, bits, factor)) return RowStatus::no_minimum;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) column[j] = i == j && !has_bit(bits, i) ? 1 : 0;
      factor.solve(column, n);
      errors[fit.row * parameters + free[i].number] = ::sqrt(2 * unit(here) * column[i]);
    }
    bool const is_doubtful = !wants_hessian && may_be_saddle(fit, bits) && !factor_hessian(fit, bits, factor);
    return is_doubtful ? RowStatus::no_minimum : RowStatus::converged;
  }
};

}  // namespace granary::fit::detail
