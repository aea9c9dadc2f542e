#pragma once

#include <memory>

#include "core/runtime/host/context.hpp"
#include "core/wilson/host/partition.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::wilson {

struct Request {
  int columns = most_sides;                 ///< of the source
  std::optional<int> sides = std::nullopt;  ///< to work on together; by default as many as fit
  bool timed = false;                       ///< repeat the first solves, for a rate
  bool wants_values = false;
};

/// Throws TooLarge unless the links, a solver for one side, and `host_reals` for each site fit.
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
  /// Times D from the odd to the even sites, as the task's solver would apply it, on as many `sides` as fit by default.
  [[nodiscard]] Measurement time_dslash(Task const& task, std::optional<int> sides, bool with_cost = false) const;
  /// Adds the rate to `rates`, if it is timed.
  Propagator propagate(Task const& task, Request const& request, std::vector<Measurement>& rates) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace granary::wilson
