#include "core/amplitude/host/source.hpp"

#include "core/amplitude/detail/events.hpp"

namespace granary::amplitude {

void EventBuffer::write(Index first, std::span<double const> four_vectors, std::span<double const> weights) const {
  copy_to_device(device, four_vectors, p4 + first * particles * 4);
  if (!weights.empty()) copy_to_device(device, weights, weight + first);
}

}  // namespace granary::amplitude
