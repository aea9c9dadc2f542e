// Fits of the same events again: for MINOS errors, along a scan, and of bootstrap replicas. All are collective.
#pragma once

#include "core/amplitude/detail/likelihood.hpp"
#include "core/amplitude/host/driver.hpp"

namespace granary::amplitude::detail {

/// A start at which the likelihood is not finite fails like any other.
minimize::Result attempt(Likelihood& likelihood, std::vector<double> const& start, int max_calls,
                         minimize::ProgressLog const& progress);

/// With its integrals, and its parts of -2 ln L.
Fit completed(Likelihood& likelihood, minimize::Result result);

std::vector<Integrals> integrals_at(Likelihood& likelihood, std::span<double const> values);

// Each of these fills its part of the run. A signal stops it, and what it has finished stays.

void fit_random_starts(runtime::Context const& context, Likelihood& likelihood, Settings const& settings, Run& run);
/// `scanned` is the parameter in the likelihood's model. Its plans must have it floating.
void fit_along_scan(runtime::Context const& context, Likelihood& likelihood, minimize::Parameter& scanned,
                    Settings const& settings, Run& run);
void find_minos_errors(runtime::Context const& context, Likelihood& likelihood, Settings const& settings, Run& run);
void fit_replicas(runtime::Context const& context, Likelihood& likelihood, Settings const& settings, Run& run);

}  // namespace granary::amplitude::detail
