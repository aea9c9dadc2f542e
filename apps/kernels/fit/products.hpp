// What a caller gets of a fit, beside its answer: the points that were fitted, and what it takes to draw the curve.
#pragma once

#include "apps/job/outcome.hpp"
#include "core/fit/host/driver.hpp"
#include "core/fit/host/rows.hpp"

namespace granary::app {

/// Both take the points away. All names begin with `prefix`.
void hand_over_fit(Products& products, std::string const& prefix, fit::Problem& problem, fit::Run const& run);
void hand_over_rows(Products& products, fit::RowProblem& problem, fit::RowResults const& results);

}  // namespace granary::app
