#pragma once

#include <memory>

#include "core/runtime/host/context.hpp"
#include "core/wilson/host/partition.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::wilson {

/// Throws TooLarge unless the links, a solver for one right-hand side, and `host_reals` for each site fit.
void require_memory(runtime::Context const& context, Partition const& partition, Index host_reals);

/// A gauge field on the device, and what is done with it. All of it is collective.
class Driver {
 public:
  /// `links` are this rank's, in the order of the files; without any, the field is `start`.
  Driver(runtime::Context const& context, Partition const& partition, std::vector<double> links, Start const& start);
  ~Driver();
  Driver(Driver const&) = delete;
  Driver& operator=(Driver const&) = delete;

  [[nodiscard]] Observables observe() const;
  /// Solves for the twelve columns of the task's source, once. Here and below, `rhs_count` right-hand sides are worked
  /// on together, and by default as many as fit.
  [[nodiscard]] Propagator propagate(Task const& task, std::optional<int> rhs_count = std::nullopt,
                                     bool wants_values = false) const;

  /// Times D from the odd to the even sites, as the task's solver would apply it.
  [[nodiscard]] Measurement time_dslash(Task const& task, std::optional<int> rhs_count, bool with_cost = false) const;
  /// Takes samples of the solve for the source's first columns.
  [[nodiscard]] Measurement time_solve(Task const& task, std::optional<int> rhs_count) const;
  /// The same for one column, in f64 and in mixed precision. Both count the work of the f64 solve, so the ratio of the
  /// rates is that of the times.
  [[nodiscard]] std::array<Measurement, 2> time_both_precisions(Task task) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace granary::wilson
