#pragma once

#include <granary/error.hpp>

#include "core/runtime/host/ranks.hpp"

namespace granary::app {

/// Collective. For inputs that each rank reads for itself, perhaps from a stale copy on its node's own disk.
inline void require_same_input(runtime::Ranks const& ranks, std::string const& name, std::string const& content) {
  std::string const first = ranks.broadcast(content);
  ranks.together([&] {
    if (content != first) throw InputError(name + " is not the same as for rank 0");
  });
}

/// Collective, before the files are read. Throws InputError on all ranks unless they find the same bytes in each, and
/// in the files that an HDF5 file links to; also if one is damaged HDF5. A file that no rank can read is left for its
/// reader to refuse.
///
/// Ranks that see one and the same file share the work, and need not read it to know that they agree.
void require_same_files(runtime::Ranks const& ranks, std::vector<std::string> const& paths);

}  // namespace granary::app
