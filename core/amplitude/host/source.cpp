#include "core/amplitude/host/source.hpp"

#include <algorithm>

#include "core/amplitude/detail/events.hpp"
#include "core/amplitude/detail/stream.hpp"

namespace granary::amplitude {

void EventBuffer::write(Index first, std::span<double const> four_vectors, std::span<double const> weights) const {
  copy_to_device(device, four_vectors, p4 + first * particles * 4);
  if (!weights.empty()) copy_to_device(device, weights, weight + first);
}

void EventBuffer::stream(Index count, Reader const& read) const {
  constexpr Index piece_numbers = 1 << 18;
  Index const width = 4 * Index{particles};
  Index const piece_events = piece_numbers / (width + 1);
  Index const pieces = (count + piece_events - 1) / piece_events;
  auto const threads = static_cast<int>(std::clamp<Index>(pieces, 1, detail::reading_threads()));
  double* const staging = detail::staging_buffer(device, threads * piece_numbers);
  auto const size_of = [&](Index piece) { return std::min(piece_events, count - piece * piece_events); };
  auto const fill = [&](Index piece, int thread) {
    Index const first = piece * piece_events;
    if (staging == nullptr)
      return read(first, size_of(piece), p4 + first * width, weight != nullptr ? weight + first : nullptr);
    double* const own = staging + thread * piece_numbers;
    read(first, size_of(piece), own, own + piece_events * width);
  };
  detail::stream_pieces(pieces, threads, fill, [&](Index piece, int thread) {
    if (staging == nullptr) return;
    std::span<double const> const own(staging + thread * piece_numbers, piece_numbers);
    write(piece * piece_events, own.first(size_of(piece) * width),
          own.subspan(piece_events * width, weight != nullptr ? size_of(piece) : 0));
  });
}

}  // namespace granary::amplitude
