// Several threads read pieces of a file while another takes them in their order. Free of Kokkos headers.
#pragma once

#include <functional>
#include <granary/index.hpp>

namespace granary::amplitude::detail {

/// As many as this process may run at once, but no more than it takes to saturate the memory.
int reading_threads();

/// Thread k calls read(piece, k) for the pieces k, k + threads, ... The caller's thread calls take(piece, k) after
/// each, and only then does thread k go on. Throws the error of the first piece that has one.
void stream_pieces(Index pieces, int threads, std::function<void(Index, int)> const& read,
                   std::function<void(Index, int)> const& take);

}  // namespace granary::amplitude::detail
