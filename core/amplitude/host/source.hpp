// How events reach the device.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>

#include "core/runtime/host/ranks.hpp"

namespace granary::amplitude {

namespace detail {
struct Device;
}

/// What a sample of events is to its reaction.
enum Role { data, background, accepted, generated };

/// Room on the device for a rank's share of some events.
struct EventBuffer {
  detail::Device& device;
  int particles;
  double* p4;
  double* weight;  ///< null for events without weights

  /// Copies events from the host, to the places from `first` on. `weights` is empty for events without any.
  void write(Index first, std::span<double const> four_vectors, std::span<double const> weights) const;

  /// Writes `count` events from `first` on to the host's memory. Several threads call it at once.
  using Reader = std::function<void(Index first, Index count, double* four_vectors, double* weights)>;
  /// Fills the first `count` places, piece by piece. A GPU copies one piece while the next ones are read.
  void stream(Index count, Reader const& read) const;
};

/// Events that are not loaded yet.
struct Source {
  Index events = 0;
  int particles = 0;
  bool weighted = false;
  /// Puts that share of them into the buffer.
  std::function<void(runtime::Share, EventBuffer const&)> fill;
};

/// By role; null for what a reaction lacks. A source that appears twice is loaded once.
using Sources = std::array<std::shared_ptr<Source const>, 4>;

}  // namespace granary::amplitude
