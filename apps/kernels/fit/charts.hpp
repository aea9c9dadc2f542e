#pragma once

#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/musr/msr_display.hpp"

namespace granary::app::report {

/// For a group with a /fit. It is empty unless that fit was of a .msr file.
io::MsrDisplay display_of(io::hdf5::Node const& group);

/// For a group with a /fit. At most `most_sets` of its sets are drawn. Their bins take at most `room` bytes.
void add_fit(Page& page, io::hdf5::Node const& group, std::string const& title, std::size_t most_sets, double room);

}  // namespace granary::app::report
