// What lu says of a run.
#pragma once

#include "apps/job/outcome.hpp"
#include "core/lu/host/driver.hpp"

namespace granary::app {

/// `system` is the user's, if there is one.
Json lu_answer(lu::Run const& run, lu::Settings const& settings, std::optional<lu::System> const& system);

/// The warning or the failure that the run calls for.
std::optional<Problem> lu_problem(lu::Run const& run, lu::Settings const& settings);

}  // namespace granary::app
