#include "io/root/records.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "io/text/text.hpp"

namespace granary::io::root {
namespace {

/// Reads the string at `position`, and moves that past it. Its length comes first: one byte, or 255 and four bytes.
std::string_view take_string(Bytes const& bytes, Index& position) {
  Index length = bytes.at<std::uint8_t>(position);
  position += 1;
  if (length == 255) {
    length = bytes.at<std::int32_t>(position);
    position += 4;
  }
  auto const text = bytes.text(position, length);
  position += length;
  return text;
}

}  // namespace

std::map<std::string, Record> records_of(std::string_view file_bytes) {
  if (!file_bytes.starts_with("root")) throw InputError("this is not a ROOT file");
  Bytes const file(file_bytes);
  bool const has_long_offsets = file.at<std::int32_t>(4) >= 1000000;
  Index const end = has_long_offsets ? file.at<std::int64_t>(12) : file.at<std::int32_t>(12);
  if (end > file.size())
    throw InputError(fmt::format("the file is truncated: it has {} of {} bytes", file.size(), end));
  std::map<std::string, Record> records;
  for (Index place = file.at<std::int32_t>(8), size = 0; place < end; place += std::abs(size)) {
    size = file.at<std::int32_t>(place);
    if (size < 0) continue;  // a gap
    Bytes const record = file.part(place, size);
    bool const is_long_key = record.at<std::int16_t>(4) > 1000;
    Index position = is_long_key ? 34 : 26;
    take_string(record, position);  // the class
    std::string const name(take_string(record, position));
    Index const key_length = record.at<std::int16_t>(14);
    Record const found{record.part(key_length, size - key_length), record.at<std::int32_t>(6),
                       record.at<std::int16_t>(16)};
    auto& kept = records.try_emplace(name, found).first->second;
    if (found.cycle >= kept.cycle) kept = found;
  }
  return records;
}

std::string unpack(Record const& record) {
  if (!record.is_compressed()) return std::string(record.payload.view());
  // Two letters for the method, its version, and the packed and unpacked sizes in three bytes each.
  constexpr Index header_bytes = 9;
  std::string whole;
  for (Index place = 0; std::ssize(whole) < record.unpacked_size;) {
    io::Bytes<std::endian::little> const header(record.payload.part(place, header_bytes).view());
    if (!header.view().starts_with("ZL"))
      throw InputError(
          fmt::format("a block is compressed as '{}', but only zlib (ZL) is read. ROOT's `hadd -f101` converts it.",
                      excerpt(header.view().substr(0, 2))));
    Bytes const packed = record.payload.part(place + header_bytes, header.at<std::uint32_t>(2) >> 8);
    uLongf const wanted = header.at<std::uint32_t>(5) >> 8;
    uLongf found = wanted;
    std::size_t const start = whole.size();
    whole.resize(start + wanted);
    int const status = uncompress(reinterpret_cast<Bytef*>(whole.data() + start), &found,
                                  reinterpret_cast<Bytef const*>(packed.view().data()), packed.size());
    if (status != Z_OK || found != wanted) throw InputError("the file is damaged: a compressed block does not unpack");
    place += header_bytes + packed.size();
  }
  return whole;
}

}  // namespace granary::io::root
