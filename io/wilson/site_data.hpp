// How a rank's sites lie in a file, and the checksums over them.
#pragma once

#include <algorithm>
#include <cstring>

#include "io/wilson/field_file.hpp"

namespace granary::io {

/// A field passes through the host in batches, whose pieces are worked on by a thread each.
inline constexpr Index piece_bytes = 1 << 20, pieces_in_batch = 32;

/// Sites that follow each other both on their rank and in the file.
struct SiteRun {
  Index own, global, count;
};

/// Of a rank's sites from `first` up to `end`.
std::vector<SiteRun> runs_of(wilson::Sites const& sites, Index first, Index end);

/// Adds the word that has this place in the whole file.
inline void add_rotated(RotatedSums& sums, std::uint32_t word, Index place) {
  sums[0] ^= std::rotl(word, static_cast<int>(place % 29));
  sums[1] ^= std::rotl(word, static_cast<int>(place % 31));
}

/// SciDAC's checksum of one site.
std::uint32_t site_crc(std::string_view bytes);

/// Copies a number of 4 or 8 bytes from one byte order to the other, or leaves the order if it is the machine's own.
template <int Size>
void copy_in_order(void* to, void const* from, std::endian order) {
  std::conditional_t<Size == 4, std::uint32_t, std::uint64_t> bits;
  std::memcpy(&bits, from, Size);
  if (order != std::endian::native) bits = Size == 4 ? __builtin_bswap32(bits) : __builtin_bswap64(bits);
  std::memcpy(to, &bits, Size);
}

}  // namespace granary::io
