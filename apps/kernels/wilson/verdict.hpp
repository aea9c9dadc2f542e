// What is wrong with a propagator, and what may help.
#pragma once

#include "apps/job/outcome.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::app {

/// As in "diverged".
std::string ending_text(wilson::Propagator const& propagator);

/// A failure, unless it converged.
std::optional<Problem> convergence_failure(wilson::Task const& task, wilson::Propagator const& propagator);

/// A warning, if it converged and is still too rough to use.
std::optional<Problem> accuracy_warning(wilson::Task const& task, wilson::Propagator const& propagator);

}  // namespace granary::app
