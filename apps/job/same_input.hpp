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

}  // namespace granary::app
