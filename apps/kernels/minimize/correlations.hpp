#pragma once

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app::report {

/// From an answer's `parameters` and `covariance`: a map of the free parameters' correlations, and the strongest ones.
void add_correlations(Page& page, Json const& answer);

}  // namespace granary::app::report
