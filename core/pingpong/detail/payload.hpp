// Buffers whose contents show who sent them, and whether all arrived.
#pragma once

#include "core/runtime/device/launch.hpp"

namespace granary::pingpong::detail {

using namespace runtime;
using Word = std::uint64_t;

/// Odd, so that it is never the 0 that a buffer is cleared to.
KOKKOS_FORCEINLINE_FUNCTION Word word_of(int sender, Index place) {
  return (2 * static_cast<Word>(place) + static_cast<Word>(sender)) * 2 * 0x9e3779b97f4a7c15U + 1;
}

struct FillWords {
  Word* data;
  int sender;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const { data[i] = sender < 0 ? 0 : word_of(sender, i); }
};

struct CountWrongWords {
  Word const* data;
  int sender;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index& count) const {
    count += data[i] != word_of(sender, i) ? 1 : 0;
  }
};

/// In the memory space `Space`, worked on by `Where`.
template <class Space, class Where>
struct Payload {
  using Words = Kokkos::RangePolicy<Where, Kokkos::IndexType<Index>>;
  Kokkos::View<Word*, Space> words;

  explicit Payload(Index bytes)
      : words(allocate<decltype(words)>("granary::pingpong::payload", bytes / sizeof(Word))) {}

  [[nodiscard]] auto first(Index bytes) const {
    return Kokkos::subview(words, Kokkos::pair<Index, Index>(0, bytes / Index{sizeof(Word)}));
  }

  /// With a sender's words, or for a negative one with zeros.
  void fill(int sender, Index bytes) const {
    Kokkos::parallel_for("granary::pingpong::fill", Words(0, bytes / Index{sizeof(Word)}),
                         FillWords{words.data(), sender});
    Kokkos::fence();
  }

  [[nodiscard]] Index wrong_words(int sender, Index bytes) const {
    Index wrong = 0;
    Kokkos::parallel_reduce("granary::pingpong::check", Words(0, bytes / Index{sizeof(Word)}),
                            CountWrongWords{words.data(), sender}, wrong);
    return wrong;
  }
};

using Pageable = Payload<Kokkos::HostSpace, Kokkos::DefaultHostExecutionSpace>;
using Pinned = Payload<PinnedSpace, Kokkos::DefaultHostExecutionSpace>;
using OnDevice = Payload<Exec::memory_space, Exec>;

}  // namespace granary::pingpong::detail
