// How long a sweep's jobs take to copy their data to a GPU and back, if the host's memory is pinned.
#pragma once

#include <granary/io.hpp>
#include <nlohmann/json_fwd.hpp>

namespace granary::app {

struct PinnedCopies {
  double seconds = 0;         ///< 0 where nothing is copied; NaN if the file does not tell
  bool is_estimated = false;  ///< from the ceilings, for a sweep that timed only pageable copies
};

/// Into a sweep's answer.
void note_pinned_seconds(nlohmann::ordered_json& answer, Measurement const& rate, double seconds);

/// Of one of the file's rates.
PinnedCopies pinned_copies_of(Measurement const& rate, io::Results const& file, nlohmann::ordered_json const& answer);

}  // namespace granary::app
