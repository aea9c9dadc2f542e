// What the Wilson solver found, as an answer, as datasets and as text.
#pragma once

#include "apps/computation.hpp"
#include "core/wilson/detail/partition.hpp"
#include "core/wilson/detail/plan.hpp"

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

/// The solves and the correlator of each of an answer's `propagators`.
std::string propagators_text(Json const& propagators);

}  // namespace granary::app
