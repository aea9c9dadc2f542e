#pragma once

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app::report {

/// How each propagator was solved, its pion correlator, and the effective masses of it and of any hadrons.
void add_correlators(Page& page, Json const& answer);

}  // namespace granary::app::report
