#pragma once

#include <fstream>

#include "io/hdf5/merge.hpp"

namespace granary::io {

/// A file whose other contents an output keeps, usually because it is the input that the output replaces. It is first
/// looked at when it is needed, by which time the kernel has read it.
class OlderFile {
 public:
  explicit OlderFile(std::string path) : path_(std::move(path)) {}

  /// For use before computing. Throws InputError if not all of the file could be kept.
  static void require_keepable(std::string const& path);

  [[nodiscard]] std::string const& path() const { return path_; }
  /// If so, an output need only adopt what it lacks.
  [[nodiscard]] bool is_plain();
  /// Otherwise this writes a copy of the file to `merged`, with the contents of the output `fresh` in it. Returns
  /// warnings, which it has also stored there. `shown` is the name for messages.
  std::vector<std::string> merge(std::string const& fresh, std::string const& merged, std::string const& shown);

 private:
  std::string path_;
  std::optional<bool> is_plain_;
  hdf5::Origin origin_;
  /// Every checkpoint starts from the file as it first was, since HDF5 never gets back the space that a merge frees.
  std::ifstream original_;
};

}  // namespace granary::io
