#pragma once

#include "core/runtime/device/backend.hpp"

namespace granary::runtime {

using PinnedBlock = Kokkos::View<char*, PinnedSpace>;

/// Of at least so many bytes. Pinning takes about a millisecond, so a few small blocks are kept until Kokkos ends, and
/// handed out again once they have been dropped.
PinnedBlock pinned_block(std::size_t bytes);

}  // namespace granary::runtime
