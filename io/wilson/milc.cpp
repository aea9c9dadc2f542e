// MILC's own format: a header of 96 bytes in either byte order, and then whole links in f32.
#include <fmt/format.h>

#include "io/text/bytes.hpp"
#include "io/wilson/field_formats.hpp"

namespace granary::io {
namespace {

constexpr Index milc_header_bytes = 96;

template <std::endian Order>
FieldHeader milc_header(BinaryFile& file, wilson::Coordinates const& extents) {
  std::string const raw = file.read(0, milc_header_bytes);
  Bytes<Order> const bytes(raw);
  wilson::Coordinates found{};
  for (int mu = 0; mu < wilson::directions; ++mu) found[mu] = bytes.template at<std::int32_t>(4 + 4 * mu);
  file.require_extents(found, extents);
  if (bytes.template at<std::int32_t>(84) != 0)
    file.fail("this MILC file lists its sites in an order of its own, as a checkpoint does; granary reads serial ones");
  FieldHeader header{.path = file.path(), .offset = milc_header_bytes, .real_bytes = 4, .byte_orders = {Order}};
  RotatedSums const sums{bytes.template at<std::uint32_t>(88), bytes.template at<std::uint32_t>(92)};
  // Chroma writes zeros there.
  if (sums != RotatedSums{}) header.milc_sums = sums;
  file.require_sites(header, extents);
  return header;
}

}  // namespace

FieldHeader read_milc_header(BinaryFile& file, wilson::Coordinates const& extents) {
  if (file.start(milc_magic.size()) == milc_magic) return milc_header<std::endian::big>(file, extents);
  return milc_header<std::endian::little>(file, extents);
}

}  // namespace granary::io
