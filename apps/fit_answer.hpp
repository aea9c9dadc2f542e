#pragma once

#include "apps/computation.hpp"
#include "core/fit/detail/driver.hpp"

namespace granary::app {

Json parameter_json(minimize::Parameter const& given, double value, double error);
/// Of n parameters, by rows. That of over 256 is left to the output files.
void add_covariance(Json& answer, Index n, std::span<double const> covariance);

/// The keys that every single fit's answer has.
Json fit_answer(fit::Problem const& problem, fit::Run const& run);

/// A warning for each parameter of such an answer that ended on its limit.
std::vector<std::string> limit_warnings(Json const& answer);

}  // namespace granary::app
