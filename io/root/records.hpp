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

  [[nodiscard]] bool is_compressed() const { return payload.size() < unpacked_size; }
};

/// The latest cycle of each name. Throws InputError, like the next.
std::map<std::string, Record> records_of(std::string_view file_bytes);

/// It allocates `unpacked_size` bytes, so check that first.
std::string unpack(Record const& record);

}  // namespace granary::io::root
