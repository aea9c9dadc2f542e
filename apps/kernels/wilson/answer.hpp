// What the Wilson solver found, as an answer and as datasets.
#pragma once

#include "apps/job/outcome.hpp"
#include "io/wilson/chroma.hpp"

namespace granary::app {

/// Without rates.
Outcome wilson_outcome(std::shared_ptr<io::ChromaRun const> const& run);

/// The propagators that have their values. The run must outlive them.
std::vector<io::Field> propagator_fields(io::ChromaRun const& run);

}  // namespace granary::app
