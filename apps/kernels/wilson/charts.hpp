#pragma once

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app::report {

/// The pion correlator of each propagator, and the iterations of its solves.
void add_correlators(Page& page, Json const& answer);

}  // namespace granary::app::report
