// What `run` concludes, as parts of its answer. Each has `lines` that say it in words.
#pragma once

#include "apps/job/outcome.hpp"
#include "apps/suite/deviations.hpp"

namespace granary::app {

Json verdict_of(std::vector<Measurement> const& rates, std::vector<Deviation> const& slow,
                io::Provenance const& provenance);
Json burn_in_of(std::vector<Measurement> const& rates, Index rounds, double seconds, io::Provenance const& provenance);

}  // namespace granary::app
