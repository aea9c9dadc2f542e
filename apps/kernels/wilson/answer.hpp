// What the Wilson solver found, as an answer and as datasets.
#pragma once

#include "apps/job/outcome.hpp"
#include "core/wilson/host/partition.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::app {

struct WilsonRun {
  wilson::Partition partition;
  std::string input_text = {};
  wilson::Observables observables = {};
  std::vector<wilson::Task> tasks = {};
  std::vector<wilson::Propagator> propagators = {};  ///< of the first tasks
};

/// Without rates.
Outcome wilson_outcome(std::shared_ptr<WilsonRun const> const& run);

/// The propagators that have their values. The run must outlive them.
std::vector<io::Field> propagator_fields(WilsonRun const& run);

}  // namespace granary::app
