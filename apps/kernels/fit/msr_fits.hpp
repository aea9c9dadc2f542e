// `granary fit FILE.msr...`
#pragma once

#include "apps/job/outcome.hpp"

namespace granary::app {

struct MsrRequest {
  std::vector<std::string> inputs;
  std::optional<std::string> msr_out;  ///< a file, or a folder
};

/// With several inputs, an error in one becomes a problem of the outcome, and the rest go on. A signal ends the
/// scan with the files that are finished.
Outcome fit_msr_files(Job const& job, MsrRequest const& request);

}  // namespace granary::app
