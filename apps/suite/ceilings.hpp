#pragma once

#include "apps/job/outcome.hpp"

namespace granary::app {

/// Collective. Adds the rates `ceiling.*` to `all`; each rank measures its own.
void measure_ceilings(Job const& job, Outcome& all);

}  // namespace granary::app
