#pragma once

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app::report {

/// The real parts, by time, of that hadron of a pair of sinks in an answer. Empty if the answer lacks them.
Json const& hadron_at_rest(Json const& pair, std::size_t number);

/// How each propagator was solved, its pion correlator, and the effective masses of it and of any hadrons.
void add_correlators(Page& page, Json const& answer);

}  // namespace granary::app::report
