// Works through the steps of a Chroma input.
#pragma once

#include "apps/job/outcome.hpp"
#include "core/wilson/host/driver.hpp"
#include "io/wilson/chroma.hpp"

namespace granary::app {

/// Of `request`, only `values` counts.
wilson::Needs needs_of_steps(io::ChromaInput const& input, wilson::Request const& request);

struct StepsTaken {
  std::vector<Problem> problems;  ///< with steps that could not be made
  int signal = 0;                 ///< that stopped them
};

/// Collective. Fills in the run's results. A step that fails takes only those with it that build on it.
StepsTaken take_steps(runtime::Context const& context, wilson::Driver const& driver, wilson::Request const& request,
                      io::ChromaRun& run);

/// As in "the propagator light", for messages.
std::string step_name(io::ChromaRun const& run, io::StepNumber step);

}  // namespace granary::app
