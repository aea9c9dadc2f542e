// The signals that ask a job to stop: SIGTERM, SIGINT and SIGUSR1.
#pragma once

#include "apps/job/outcome.hpp"

namespace granary::app {

/// For work that can keep what it has finished. From now on the first such signal is only noted, and the work must
/// ask `Context::stop_signal` often. A second SIGINT still ends the program at once.
void catch_stop_signals();

/// The number of the signal that was noted, or 0.
int caught_signal();

/// For a process whose signals are somebody else's. In this scope, `catch_stop_signals` is only noted.
class SignalsLeftAlone {
 public:
  SignalsLeftAlone();
  ~SignalsLeftAlone();
  SignalsLeftAlone(SignalsLeftAlone const&) = delete;
  SignalsLeftAlone& operator=(SignalsLeftAlone const&) = delete;

  /// Whether it has been called.
  static bool work_stops_by_itself();
};

/// The failure of work that a signal has cut short. `what_is_kept` is a sentence.
Problem stopped_by(int signal, std::string const& what_is_kept);

}  // namespace granary::app
