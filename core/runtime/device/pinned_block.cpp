#include "core/runtime/device/pinned_block.hpp"

#include <mutex>

#include "core/runtime/device/launch.hpp"

namespace granary::runtime {

PinnedBlock pinned_block(std::size_t bytes) {
  constexpr std::size_t kept_bytes = 1 << 17;
  constexpr std::size_t most_kept = 16;
  static std::mutex turn;
  static std::vector<PinnedBlock> kept;
  if (!on_gpu || bytes > kept_bytes) return allocate<PinnedBlock>("granary::runtime::pinned", bytes);
  std::scoped_lock const lock(turn);
  for (auto const& block : kept)
    if (block.use_count() == 1) return block;
  auto block = allocate<PinnedBlock>("granary::runtime::pinned", kept_bytes);
  if (kept.empty()) Kokkos::push_finalize_hook([] { kept.clear(); });
  if (kept.size() < most_kept) kept.push_back(block);
  return block;
}

}  // namespace granary::runtime
