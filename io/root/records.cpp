#include "io/root/records.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <span>

#include "io/text/text.hpp"

#ifdef GRANARY_HAVE_LZ4
#include <lz4.h>
#endif
#ifdef GRANARY_HAVE_ZSTD
#include <zstd.h>
#endif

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

/// The head of a record. A directory lists copies of those of its records.
struct Key {
  Index record_place;
  std::string_view type, name;
  Index end;  ///< of the key itself
};

Key key_at(Bytes const& file, Index place) {
  bool const has_long_offsets = file.at<std::int16_t>(place + 4) > 1000;
  Key key{has_long_offsets ? file.at<std::int64_t>(place + 18) : file.at<std::int32_t>(place + 18),
          {},
          {},
          place + (has_long_offsets ? 34 : 26)};
  key.type = take_string(file, key.end);
  key.name = take_string(file, key.end);
  take_string(file, key.end);  // the title
  return key;
}

/// Unless there is a later cycle of its name.
void add_record(Bytes const& file, Index place, Records& records) {
  Bytes const whole = file.part(place, file.at<std::int32_t>(place));
  Key const key = key_at(whole, 0);
  Index const key_length = whole.at<std::int16_t>(14);
  Record const found{whole.part(key_length, whole.size() - key_length), whole.at<std::int32_t>(6),
                     whole.at<std::int16_t>(16), key.type};
  auto& kept = records.try_emplace(std::string(key.name.substr(0, 255)), found).first->second;
  if (found.cycle >= kept.cycle) kept = found;
}

/// Where a directory's list of keys is; 0 if it has none.
Index key_list_of(Bytes const& directory) {
  return directory.at<std::int16_t>(0) > 1000 ? directory.at<std::int64_t>(34) : directory.at<std::int32_t>(26);
}

Records listed_records(Bytes const& file, Index list_place) {
  constexpr Index most_keys = 10'000;
  Bytes const list = file.part(list_place, file.at<std::int32_t>(list_place));
  Index place = list.at<std::int16_t>(14);
  Index const count = list.at<std::int32_t>(place);
  if (count < 0 || count > most_keys)
    throw InputError(fmt::format("a directory claims {} entries; the limit is {}", count, most_keys));
  place += 4;
  Records records;
  for (Index k = 0; k < count; ++k) {
    Key const key = key_at(list, place);
    add_record(file, key.record_place, records);
    place = key.end;
  }
  return records;
}

/// Returns whether the block gave exactly so many bytes.
bool unpack_block(std::string_view method, Bytes const& block, std::span<char> to) {
  auto const packed = block.view();
  if (method == "ZL") {
    uLongf found = to.size();
    int const status = uncompress(reinterpret_cast<Bytef*>(to.data()), &found,
                                  reinterpret_cast<Bytef const*>(packed.data()), packed.size());
    return status == Z_OK && found == to.size();
  }
#ifdef GRANARY_HAVE_LZ4
  if (method == "L4") {
    auto const rest = block.part(8, block.size() - 8).view();  // after a checksum
    return LZ4_decompress_safe(rest.data(), to.data(), static_cast<int>(rest.size()), static_cast<int>(to.size())) ==
           std::ssize(to);
  }
#endif
#ifdef GRANARY_HAVE_ZSTD
  if (method == "ZS") return ZSTD_decompress(to.data(), to.size(), packed.data(), packed.size()) == to.size();
#endif
  throw InputError(fmt::format("a block is compressed as '{}', {}. ROOT's `hadd -f101` converts it to zlib.",
                               excerpt(method),
                               method == "L4" || method == "ZS" ? "and granary was built without that library"
                                                                : "but only zlib, LZ4 and Zstandard are read"));
}

}  // namespace

Records records_of(std::string_view file_bytes) {
  if (!file_bytes.starts_with("root")) throw InputError("this is not a ROOT file");
  Bytes const file(file_bytes);
  bool const has_long_offsets = file.at<std::int32_t>(4) >= 1000000;
  Index const begin = file.at<std::int32_t>(8);
  Index const end = has_long_offsets ? file.at<std::int64_t>(12) : file.at<std::int32_t>(12);
  if (end > file.size())
    throw InputError(fmt::format("the file is truncated: it has {} of {} bytes", file.size(), end));
  // The top directory follows the file's own key and name.
  if (Index const name_bytes = file.at<std::int32_t>(has_long_offsets ? 36 : 28); name_bytes > 0)
    if (Index const list = key_list_of(file.part(begin + name_bytes, 42)); list != 0) return listed_records(file, list);
  // A file that was never closed has no list, but its records lie end to end.
  Records records;
  for (Index place = begin, size = 0; place < end; place += std::abs(size)) {
    size = file.at<std::int32_t>(place);
    if (size >= 0) add_record(file, place, records);  // otherwise it is a gap
  }
  return records;
}

Records records_in(Record const& directory, std::string_view file_bytes) {
  Index const list = key_list_of(directory.payload);
  return list == 0 ? Records() : listed_records(Bytes(file_bytes), list);
}

std::string unpack(Record const& record) {
  if (!record.is_compressed()) return std::string(record.payload.view());
  // Two letters for the method, its version, and the packed and unpacked sizes in three bytes each.
  constexpr Index header_bytes = 9;
  std::string whole;
  for (Index place = 0; std::ssize(whole) < record.unpacked_size;) {
    io::Bytes<std::endian::little> const header(record.payload.part(place, header_bytes).view());
    Bytes const packed = record.payload.part(place + header_bytes, header.at<std::uint32_t>(2) >> 8);
    std::size_t const start = whole.size();
    whole.resize(start + (header.at<std::uint32_t>(5) >> 8));
    if (!unpack_block(header.view().substr(0, 2), packed, std::span(whole).subspan(start)))
      throw InputError("the file is damaged: a compressed block does not unpack");
    place += header_bytes + packed.size();
  }
  return whole;
}

}  // namespace granary::io::root
