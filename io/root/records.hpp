// The container of a ROOT file: named records, which may be compressed. What they hold is the caller's business.
#pragma once

#include <map>
#include <string>

#include "io/text/bytes.hpp"

namespace granary::io::root {

using Bytes = io::Bytes<std::endian::big>;

/// It points into the file's bytes.
struct Record {
  Bytes payload;
  Index unpacked_size;
  int cycle;
  std::string_view type;  ///< its class, such as TH1F

  [[nodiscard]] bool is_directory() const { return type.starts_with("TDirectory"); }
  [[nodiscard]] bool is_compressed() const { return payload.size() < unpacked_size; }
};

/// The latest cycle of each name.
using Records = std::map<std::string, Record>;

/// Those at the top of the file. Throws InputError, like the next two.
Records records_of(std::string_view file_bytes);

/// In a damaged file, a directory may contain itself.
Records records_in(Record const& directory, std::string_view file_bytes);

/// It allocates `unpacked_size` bytes, so check that first.
std::string unpack(Record const& record);

}  // namespace granary::io::root
