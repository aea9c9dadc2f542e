#pragma once

#include "apps/job/outcome.hpp"
#include "core/fit/host/driver.hpp"

namespace granary::app {

/// The keys that every single fit's answer has.
Json fit_answer(fit::Problem const& problem, fit::Run const& run);

}  // namespace granary::app
