// `granary fit TEMPLATE.msr --runs LIST`
#pragma once

#include "apps/kernels/fit/msr_fit.hpp"

namespace granary::app {

/// Writes each run's .msr file, and a table of all their parameters, into a folder.
Outcome fit_run_series(Job const& job, MsrRequest const& request);

}  // namespace granary::app
