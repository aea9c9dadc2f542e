#pragma once

#include "apps/job/outcome.hpp"
#include "core/amplitude/host/driver.hpp"

namespace granary::app {

Json amplitude_answer(amplitude::Model const& model, amplitude::Settings const& settings, amplitude::Run const& run);

/// A row for each random start, the best first.
std::string ranking_text(std::span<amplitude::Attempt const> attempts);

}  // namespace granary::app
