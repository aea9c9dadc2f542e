#pragma once

#include "apps/report/page.hpp"
#include "apps/study/study.hpp"

namespace granary::app::report {

/// Bandwidth and one-way time against the size of a message, for each file that has such rates.
void add_messages(Page& page, Study const& study);

}  // namespace granary::app::report
