// What both kernels of a pass begin with: the model and the statistic for a thread's bins.
#pragma once

#include "core/fit/detail/bins.hpp"
#include "core/fit/detail/data_pass.hpp"

namespace granary::fit::detail {

/// Without a bin whose mean is not positive.
KOKKOS_FORCEINLINE_FUNCTION Contribution left_out(Contribution const& bin, V mu, V y) {
  auto const skipped = mu <= splat(double{least_mean});
  return {skipped ? skipped_count_cost * y : bin.statistic, skipped ? V{} : bin.r, bin.w};
}

template <int Batch>
struct Fetched {
  V x[Batch] = {};
  V y[Batch] = {};
};

struct PassInputs {
  Instruction const* lists;  ///< one for each set
  int entries, length;
  int const* outputs;
  int derivatives;
  int slot_count;
  Task const* tasks;
  VariableValues const* variables;  ///< for each set, those beside x
  int variable_count;
  Table const* tables;
  bool is_poisson;
  bool skips_nonpositive;
  double* partial_sums;  ///< a row for each task

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int terms() const { return static_cast<int>(sum_count(derivatives)); }

  /// For the bins from `first` on that go with these slots. The derivatives are left in the slots. The caller keeps
  /// `fetched` from one call to the next, so that a GPU can fetch the next bins while it sums these.
  template <class ThreadSlots>
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(Task const& task, int first, ThreadSlots slots,
                                            Fetched<ThreadSlots::batch>& fetched,
                                            Contribution (&bins)[ThreadSlots::batch]) const {
    auto const each = [&](auto const& visit) {
      GRANARY_UNROLL
      for (int k = 0; k < ThreadSlots::batch; ++k) visit(k, first + k * ThreadSlots::stride);
    };
    auto& x = fetched.x;
    auto& y = fetched.y;
    auto const fetch_ahead = [&](int distance) {
      each([&](int k, int at) {
        x[k] = fetch(task.x, at + distance, task.count);
        y[k] = fetch(task.y, at + distance, task.count);
      });
    };
    if (!on_gpu || first < ThreadSlots::size) fetch_ahead(0);
    each([&](int k, int /*at*/) { slots.set(0, k, x[k]); });
    for (int variable = 0; variable < variable_count; ++variable) {
      double const* const values = variables[task.set * variable_count + variable].data + task.first;
      each([&](int k, int at) { slots.set(1 + variable, k, fetch(values, at, task.count)); });
    }
    interpret(lists + Index{task.set} * entries, length, slots, tables);

    int const mean = outputs[0];
    if (is_poisson) {
      each([&](int k, int /*at*/) { bins[k] = poisson(slots.get(mean, k), y[k]); });
    } else {
      each([&](int k, int at) {
        V const sigma = task.sigma != nullptr ? fetch(task.sigma, at, task.count) : splat(1.0);
        bins[k] = least_squares(slots.get(mean, k), y[k], sigma);
      });
    }
    if (skips_nonpositive) each([&](int k, int /*at*/) { bins[k] = left_out(bins[k], slots.get(mean, k), y[k]); });
    if (first + ThreadSlots::size > task.count)
      each([&](int k, int at) { bins[k] = only_first(bins[k], task.count - at); });
    if (on_gpu) fetch_ahead(ThreadSlots::size);
  }
};

}  // namespace granary::fit::detail
