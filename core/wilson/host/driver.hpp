#pragma once

#include <memory>

#include "core/runtime/host/context.hpp"
#include "core/wilson/host/partition.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::wilson {

/// Throws TooLarge unless the links, a solver for one right-hand side, and `host_reals` for each site fit, with
/// `other_host_bytes`. Sinks and mesons need less of the device than that solver, and never at the same time.
void require_memory(runtime::Context const& context, Partition const& partition, Index host_reals,
                    double other_host_bytes = 0);

/// A gauge field on the device, and what is done with it. All of it is collective.
class Driver {
 public:
  /// `links` are this rank's, in the order of the files; without any, the field is `start`.
  Driver(runtime::Context const& context, Partition const& partition, std::vector<double> links, Start const& start);
  ~Driver();
  Driver(Driver const&) = delete;
  Driver& operator=(Driver const&) = delete;

  [[nodiscard]] Observables observe() const;
  /// Whether the links, if they are unitary, are in SU(3).
  [[nodiscard]] bool links_are_special() const;

  // For a user's problem, a signal ends the next four and `time_solve` with Interrupted.

  /// The sum of |source|^2 over each time slice.
  [[nodiscard]] std::vector<double> measure_source(Source const& source) const;
  /// Solves for the twelve columns of the task's source, once.
  [[nodiscard]] Propagator propagate(Task const& task, Request request = {}) const;
  /// The propagator from `source`, smeared at the sink.
  [[nodiscard]] std::shared_ptr<QuarkField const> smear(QuarkField const& field, Source const& source,
                                                        Smearing const& smearing) const;
  /// Of a quark and an antiquark from `source`.
  [[nodiscard]] Mesons mesons(QuarkField const& first, QuarkField const& second, Source const& source,
                              std::vector<MomentumClass> const& momenta) const;

  /// Times D from the odd to the even sites, as the task's solver would apply it. Here and below, `rhs_count`
  /// right-hand sides are worked on together, and by default as many as fit.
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
