#pragma once

#include "apps/computation.hpp"
#include "core/fit/detail/driver.hpp"

namespace granary::app {

/// The keys that every single fit's answer has.
Json fit_answer(fit::Problem const& problem, fit::Run const& run);

/// A warning for each parameter of such an answer that ended on its limit.
std::vector<std::string> limit_warnings(Json const& answer);

}  // namespace granary::app
