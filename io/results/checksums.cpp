#include "io/results/checksums.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <granary/error.hpp>

#include "io/hdf5/contents.hpp"
#include "io/text/bytes.hpp"

namespace granary::io {
namespace {

// The table, in little-endian words of 8 bytes: the title; the table's length; the CRC of the rest of it; the number of
// pieces; for each its length, and its CRC plus 2^32 if it is bulk; any padding; and the table's offset in the file.
constexpr std::string_view table_title = "granary CRC-32\r\n";
constexpr Index word_bytes = 8, length_at = 16, crc_at = 24, count_at = 32, pieces_at = 40, entry_bytes = 16;
constexpr Index mark_bytes = 11;
constexpr char const* offset_attribute = "checksums_at";

constexpr Index most_piece_bytes = Index{1} << 22, least_bulk_bytes = Index{1} << 20;

using Pieces = std::vector<ChecksumPiece>;

class RawFile {
 public:
  explicit RawFile(std::string const& path) : path_(path), stream_(path, std::ios::binary | std::ios::ate) {
    size_ = stream_ ? static_cast<Index>(stream_.tellg()) : 0;
  }

  [[nodiscard]] Index size() const { return size_; }

  /// Valid until the next call.
  std::string_view read(Index offset, Index bytes) {
    buffer_.resize(bytes);
    if (!stream_.seekg(offset).read(buffer_.data(), bytes))
      throw InputError(fmt::format("{}: bytes {} to {} cannot be read", path_, offset, offset + bytes - 1));
    return buffer_;
  }

 private:
  std::string path_;
  std::ifstream stream_;
  Index size_;
  std::string buffer_;
};

std::uint32_t crc_of(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<Bytef const*>(bytes.data()), bytes.size()));
}

Index word_in(std::string_view bytes, Index offset) {
  return Bytes<std::endian::little>(bytes).at<Index>(offset);
}

void set_word(std::string& bytes, Index offset, Index word) {
  for (Index k = 0; k < word_bytes; ++k) bytes[offset + k] = static_cast<char>(word >> (8 * k));
}

Index table_bytes(Pieces const& pieces) {
  return pieces_at + std::ssize(pieces) * entry_bytes + word_bytes;
}

std::string table_of(Pieces const& pieces, Index length) {
  std::string table(table_title);
  table.resize(length);
  set_word(table, length_at, length);
  set_word(table, count_at, std::ssize(pieces));
  Index at = pieces_at;
  for (auto const& piece : pieces) {
    set_word(table, at, piece.bytes);
    set_word(table, at + word_bytes, piece.crc + (piece.is_bulk ? Index{1} << 32 : 0));
    at += entry_bytes;
  }
  set_word(table, length - word_bytes, pieces.back().offset + pieces.back().bytes);
  set_word(table, crc_at, crc_of(std::string_view(table).substr(count_at)));
  return table;
}

/// Of a table that is at least as long as an empty one.
std::optional<Pieces> pieces_in(std::string_view table) {
  Index const length = std::ssize(table);
  Index const count = word_in(table, count_at);
  Index const end = word_in(table, length - word_bytes);
  if (word_in(table, crc_at) != crc_of(table.substr(count_at)) || count < 1 ||
      count > (length - table_bytes({})) / entry_bytes)
    return std::nullopt;
  Pieces pieces;
  Index offset = 0;
  for (Index at = pieces_at; std::ssize(pieces) < count; at += entry_bytes) {
    Index const bytes = word_in(table, at);
    Index const check = word_in(table, at + word_bytes);
    if (bytes < 1 || bytes > most_piece_bytes) return std::nullopt;
    pieces.push_back({offset, bytes, static_cast<std::uint32_t>(check), check >> 32 != 0});
    offset += bytes;
  }
  return offset == end ? std::optional(pieces) : std::nullopt;
}

/// Empty unless a table seems to begin there.
std::string_view table_at(RawFile& file, Index offset) {
  if (offset < 0 || offset > file.size() - table_bytes({})) return {};
  auto const head = file.read(offset, pieces_at);
  Index const length = word_in(head, length_at);
  constexpr Index longest = Index{1} << 30;
  if (!head.starts_with(table_title) || length < table_bytes({}) || length > std::min(file.size() - offset, longest))
    return {};
  return file.read(offset, length);
}

/// Continues the pieces up to `end`.
void cut_up_to(Index end, bool is_bulk, Pieces& pieces) {
  for (Index at = pieces.empty() ? 0 : pieces.back().offset + pieces.back().bytes; at < end; at += most_piece_bytes)
    pieces.push_back({at, std::min(most_piece_bytes, end - at), 0, is_bulk});
}

Pieces pieces_for(hdf5::Node const& file, Index size) {
  constexpr Index size_worth_searching = 64 * least_bulk_bytes;
  auto datasets = hdf5::contiguous_datasets(file, size > size_worth_searching);
  std::sort(datasets.begin(), datasets.end(), [](auto const& a, auto const& b) { return a.offset < b.offset; });
  Pieces pieces;
  for (auto const& [path, offset, bytes] : datasets) {
    bool const is_bulk = bytes >= least_bulk_bytes && !path.starts_with("/runs/");
    if ((!is_bulk && path.rfind('/') != 0) || offset < 0 || bytes > size - offset) continue;
    cut_up_to(offset, false, pieces);
    cut_up_to(offset + bytes, is_bulk, pieces);
  }
  cut_up_to(size, false, pieces);
  return pieces;
}

/// Calls visit(k, crc) for a part's share of the pieces, which is one stretch of them.
template <class Visit>
void for_share(std::string const& path, Pieces const& pieces, Part part, Visit const& visit) {
  std::size_t const first = pieces.size() * part.index / part.count;
  std::size_t const last = pieces.size() * (part.index + 1) / part.count;
  if (first == last) return;
  RawFile file(path);
  for (std::size_t k = first; k < last; ++k) visit(k, crc_of(file.read(pieces[k].offset, pieces[k].bytes)));
}

/// Makes room for the table at the end of a file. Returns the table, with CRCs of 0.
std::string prepare_table(std::string const& path, std::string const& shown) {
  auto const size = static_cast<Index>(std::filesystem::file_size(path));
  hdf5::Node file = hdf5::Node::open_to_change(path, shown);
  Pieces const pieces = pieces_for(file, size);
  file.set_integer(offset_attribute, size);
  Index const length = hdf5::add_unused_space(file, table_bytes(pieces));
  file.close();
  auto const new_size = static_cast<Index>(std::filesystem::file_size(path));
  if (length > 0 && new_size == size + length) return table_of(pieces, length);
  // Otherwise the table lies beyond HDF5's end, and an edit cuts it off with the mark.
  Pieces const all = pieces_for(hdf5::Node::open(path), new_size);
  return table_of(all, table_bytes(all));
}

/// The last step of SplitMix64, so that the terms of a sum do not cancel.
std::uint64_t scrambled(std::uint64_t word) {
  word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9U;
  word = (word ^ (word >> 27U)) * 0x94d049bb133111ebU;
  return word ^ (word >> 31U);
}

}  // namespace

void announce_checksums(hdf5::Node const& file) {
  file.set_integer(offset_attribute, 0);
}

void write_checksums(runtime::Ranks const& ranks, int readers, std::string const& path, std::string const& shown) {
  std::string table;
  ranks.together([&] {
    if (ranks.is_root()) table = prepare_table(path, shown);
  });
  table = ranks.broadcast(table);
  Pieces pieces = pieces_in(table).value();
  std::vector<double> crcs(pieces.size());
  ranks.together([&] {
    try {
      if (ranks.rank() < readers)
        for_share(path, pieces, {ranks.rank(), readers}, [&](std::size_t k, std::uint32_t crc) { crcs[k] = crc; });
    } catch (InputError const& error) {
      throw ResourceError(fmt::format("{} cannot be written: {}", shown, error.what()));
    }
  });
  ranks.sum(crcs);
  ranks.together([&] {
    if (!ranks.is_root()) return;
    for (std::size_t k = 0; k < pieces.size(); ++k) pieces[k].crc = static_cast<std::uint32_t>(crcs[k]);
    std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
    file.seekp(pieces.back().offset + pieces.back().bytes);
    file << table_of(pieces, std::ssize(table)) << std::string(mark_bytes, '\0');
    file.close();
    if (!file) throw ResourceError(fmt::format("{} cannot be written: {}", shown, std::strerror(errno)));
  });
}

std::optional<Pieces> checksums_of_untouched(std::string const& path) {
  RawFile file(path);
  if (file.size() < word_bytes + mark_bytes) return std::nullopt;
  auto const end = file.read(file.size() - word_bytes - mark_bytes, word_bytes + mark_bytes);
  if (end.find_first_not_of('\0', word_bytes) != std::string_view::npos) return std::nullopt;
  Index const offset = word_in(end, 0);
  auto const table = table_at(file, offset);
  if (table.empty() || offset + std::ssize(table) + mark_bytes != file.size()) return std::nullopt;
  return pieces_in(table);
}

void require_intact(std::string const& path, Pieces const& pieces, Part part) {
  for_share(path, pieces, part, [&](std::size_t k, std::uint32_t crc) {
    if (crc != pieces[k].crc)
      throw InputError(fmt::format("{}: the file is damaged: bytes {} to {} do not match their checksum", path,
                                   pieces[k].offset, pieces[k].offset + pieces[k].bytes - 1));
  });
}

bool was_edited(hdf5::Node const& file, std::string const& path) {
  Index const excess = static_cast<Index>(std::filesystem::file_size(path)) - hdf5::end_of(file);
  bool const had_checksums = file.has_attribute(offset_attribute);
  // The same damage may have taken the attribute.
  if (excess == mark_bytes || (had_checksums && excess != 0))
    throw InputError(path + ": the file is damaged: it does not end in its checksums");
  return had_checksums;
}

std::vector<std::string> datasets_that_differ(hdf5::Node const& file, std::string const& path) {
  RawFile raw(path);
  double const offset = file.number(offset_attribute);
  auto const table = offset > 0 && offset < 0x1p62 ? table_at(raw, static_cast<Index>(offset)) : std::string_view();
  auto const pieces = table.empty() ? std::nullopt : pieces_in(table);
  if (!pieces) return {};  // the file has been rewritten, as by h5repack
  std::vector<std::string> paths;
  for (auto const& dataset : hdf5::contiguous_datasets(file, false)) {
    auto const first =
        std::find_if(pieces->begin(), pieces->end(), [&](auto const& piece) { return piece.offset == dataset.offset; });
    auto const last = std::find_if(first, pieces->end(), [&](auto const& piece) {
      return piece.offset + piece.bytes - dataset.offset == dataset.bytes;
    });
    auto const differs = [&](auto const& piece) { return crc_of(raw.read(piece.offset, piece.bytes)) != piece.crc; };
    if (last != pieces->end() && std::any_of(first, last + 1, differs)) paths.push_back(dataset.path);
  }
  return paths;
}

std::uint64_t fingerprint(std::string const& path, Part part) {
  Index const size = RawFile(path).size();
  std::uint64_t sum = part.index == 0 ? size : 0;
  auto const add = [&](std::size_t k, std::uint32_t crc) { sum += scrambled((std::uint64_t{k + 1} << 32U) + crc); };
  if (auto const known = checksums_of_untouched(path)) {
    for (std::size_t k = 0; k < known->size() && part.index == 0; ++k) add(k, (*known)[k].crc);
    return sum;
  }
  Pieces pieces;
  cut_up_to(size, false, pieces);
  for_share(path, pieces, part, add);
  return sum;
}

}  // namespace granary::io
