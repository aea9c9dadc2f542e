// The warnings, failures and advice of a result.
#pragma once

#include <granary/io.hpp>

namespace granary::app {

/// A failure for each rate that did not pass its verification.
std::vector<std::string> verification_failures(std::vector<Measurement> const& rates, std::size_t ranks);

/// Those that were stored. Format 1 stored none, so there they are the failures that its rates and its answer show.
io::Remarks remarks_of(io::Results const& results);

/// These give a line for each remark, after an empty one.
std::string failures_and_warnings_text(io::Remarks const& remarks);
std::string advice_text(io::Remarks const& remarks);

}  // namespace granary::app
