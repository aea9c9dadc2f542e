// A row's statistic with its derivatives, computed by one thread of the device or of the host.
#pragma once

#include "core/fit/detail/bins.hpp"
#include "core/fit/detail/rows/triangle.hpp"

namespace granary::fit::detail {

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

struct RowStatistic {
  Instruction const* program;
  int length, slot_count, value_slot;
  int n;  ///< the number of free parameters
  FreeParameter free[most_free];
  bool is_poisson;
  int bins;
  double const *x, *y, *sigma;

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
        V const d = slots.get(free[i].slot, k);
        slope += bin[k].r * d;
        weighted[k] = bin[k].w * d;
      }
      *sums++ = slope;
      for (int j = 0; j <= i; ++j) {
        V sum = *sums;
        GRANARY_UNROLL
        for (int k = 0; k < batch; ++k) sum += weighted[k] * slots.get(free[j].slot, k);
        *sums++ = sum;
      }
    }
  }
};

}  // namespace granary::fit::detail
