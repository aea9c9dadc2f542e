#pragma once

#include "apps/job/outcome.hpp"
#include "core/fit/host/driver.hpp"
#include "io/fit/fit_file.hpp"

namespace granary::app {

/// The keys that every single fit's answer has.
Json fit_answer(fit::Problem const& problem, fit::Run const& run);

/// Those that say which points were fitted, and how.
void add_choices(Json& answer, io::FitFile const& file);

/// Why a .msr file's answer, of any release, has no minimum to rely on; empty if it has one.
std::string shortcoming(Json const& file);

struct ScanCounts {
  explicit ScanCounts(Json const& files);

  Index converged = 0;
  Index failed = 0;       ///< although they were fitted
  Index unfitted = 0;     ///< since they could not be read, or the scan was stopped
  Index unminimised = 0;  ///< since their commands ask for no minimum
};

Json scan_answer(Json const& files);

/// The answers of a series of runs, without the run's number at the end of parameters' names, so that they line up.
Json without_run_numbers(Json files);

}  // namespace granary::app
