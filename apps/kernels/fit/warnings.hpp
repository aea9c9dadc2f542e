// Reasons to doubt a fit although its arithmetic is right.
#pragma once

#include "core/fit/host/driver.hpp"
#include "io/fit/fit_file.hpp"

namespace granary::app {

/// About data that do not suit the way in which they will be fitted.
std::vector<std::string> data_warnings(io::FitFile const& file);

/// `error` is as in fit::Result.
std::optional<std::string> integration_warning(double error);

/// About a minimum that says nothing of the model, or that refutes it.
std::vector<std::string> minimum_warnings(fit::Problem const& problem, fit::Run const& run);

}  // namespace granary::app
