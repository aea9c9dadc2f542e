// `granary fit FILE.msr...`
#pragma once

#include "apps/kernels/fit/msr_fit.hpp"

namespace granary::app {

struct ScanPlan {
  std::vector<std::string> names;
  std::vector<std::filesystem::path> destinations;  ///< of the updated .msr files; empty for nowhere
  /// Collective.
  std::function<Fitted(Job const&, std::size_t which)> fit;
  /// If so, an error in one fit becomes a problem of the outcome, and the rest go on. A signal ends the scan with the
  /// fits that are finished. If not, there is one fit, and its answer is the outcome's.
  bool is_scan = true;
};

Outcome run_scan(Job const& job, ScanPlan const& plan);

/// Throws InputError if writing these would lose an input or another output, or cannot be done.
void require_destinations(Job const& job, MsrRequest const& request, std::vector<std::filesystem::path> const& all,
                          bool may_replace_input);

Outcome fit_msr_files(Job const& job, MsrRequest const& request);

}  // namespace granary::app
