#pragma once

#include <map>

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app::report {

/// The parameters of several fits' answers, against whichever condition varies, and a table of those fits.
/// `units` are by parameter.
void add_scan(Page& page, Json const& answers, std::map<std::string, std::string> const& units);

}  // namespace granary::app::report
