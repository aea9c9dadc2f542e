// `granary fit` on a histogram in each row.
#pragma once

#include "apps/job/outcome.hpp"
#include "io/fit/fit_file.hpp"

namespace granary::app {

/// The file's problem has its formula and parameters by now.
Outcome fit_file_rows(Job const& job, io::FitFile file);
Outcome fit_generated_rows(Job const& job, Index fits);

}  // namespace granary::app
