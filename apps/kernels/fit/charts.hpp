#pragma once

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// For a group with a /fit. At most `most_sets` of its sets are drawn.
void add_fit(Page& page, io::hdf5::Node const& group, std::string const& title, std::size_t most_sets);

/// The parameters of several fits' answers, against whichever condition varies, and a table of those fits.
void add_scan(Page& page, Json const& answers);

}  // namespace granary::app::report
