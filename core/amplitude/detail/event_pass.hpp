// Runs a program over a rank's events in one launch. Free of Kokkos headers.
#pragma once

#include "core/amplitude/detail/events.hpp"
#include "core/amplitude/detail/program.hpp"

namespace granary::amplitude::detail {

class EventPass {
 public:
  /// Runs the program's first part. The device, the program and the sample must outlive it.
  EventPass(Device& device, Program const& program, Sample const& sample);
  ~EventPass();
  EventPass(EventPass const&) = delete;
  EventPass& operator=(EventPass const&) = delete;

  /// Does not wait.
  void start(std::span<double const> parameters, bool first_table_only = false, bool is_guarded = false);
  /// The tables of the latest start, row-major and summed over the ranks.
  std::vector<std::vector<double>> finish(runtime::Ranks const& ranks);
  /// The values of the events in turn, if the program keeps one column.
  [[nodiscard]] std::shared_ptr<double const> kept() const;

  struct Bytes {
    double own;     ///< on the device
    double shared;  ///< with the device's other passes
  };
  static Bytes bytes(Program const& program, Index events);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace granary::amplitude::detail
