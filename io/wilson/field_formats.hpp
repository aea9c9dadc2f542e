// The headers of each kind of file, and what their readers share.
#pragma once

#include <fstream>

#include "io/wilson/field_file.hpp"

namespace granary::io {

inline constexpr std::string_view lime_magic = "\x45\x67\x89\xAB", nersc_magic = "BEGIN_HEADER";
/// 20103, big-endian.
inline constexpr std::string_view milc_magic("\0\0\x4E\x87", 4);
inline constexpr Index lime_header_bytes = 144;

/// A file that is read in parts. Failures throw InputError, and name it.
class BinaryFile {
 public:
  explicit BinaryFile(std::string const& path);

  [[nodiscard]] std::string const& path() const { return path_; }
  [[nodiscard]] Index size() const { return size_; }
  [[noreturn]] void fail(std::string const& what) const;
  std::string read(Index offset, Index length);
  void read_into(std::string& bytes, Index offset, Index length);
  /// Up to `length` bytes.
  std::string start(Index length) { return read(0, std::min(length, size_)); }

  /// Throws unless the file's extents are those of the input.
  void require_extents(wilson::Coordinates const& found, wilson::Coordinates const& wanted) const;
  /// Throws unless all sites follow the header.
  void require_sites(FieldHeader const& header, wilson::Coordinates const& extents) const;
  /// A checksum.
  [[nodiscard]] std::uint32_t hexadecimal(std::string_view text) const;

 private:
  std::string path_;
  std::ifstream stream_;
  Index size_ = 0;
};

FieldHeader read_nersc_header(BinaryFile& file, wilson::Coordinates const& extents);
FieldHeader read_milc_header(BinaryFile& file, wilson::Coordinates const& extents);
FieldHeader read_lime_header(BinaryFile& file, wilson::Coordinates const& extents, int matrices);

}  // namespace granary::io
