#pragma once

#include "apps/computation.hpp"
#include "core/amplitude/detail/driver.hpp"

namespace granary::app {

Json amplitude_answer(amplitude::Model const& model, amplitude::Settings const& settings, amplitude::Run const& run);

/// The tables that such an answer has beyond its parameters: the intensities, and the ranking of random starts.
std::string amplitude_text(Json const& answer);

/// A row for each random start, the best first.
std::string ranking_text(std::span<amplitude::detail::Attempt const> attempts);

}  // namespace granary::app
