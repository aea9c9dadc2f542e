// Reads HDF4 files as NeXus lays them out: Vgroups that hold scientific datasets. The library trusts a damaged file, so
// use this in an isolated reader. Failures throw InputError, and name the file and the object.
#pragma once

#include <granary/index.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace granary::io::hdf4 {

/// By its first bytes.
bool is_hdf4(std::string const& path);

/// A group or a dataset. Its members do what those of hdf5::Node do.
class Node {
 public:
  /// Also throws if this build has no HDF4 library.
  static Node open(std::string const& path);

  [[nodiscard]] bool has(std::string const& name) const { return children().contains(name); }
  [[nodiscard]] Node operator[](std::string const& name) const;
  [[noreturn]] void fail(std::string const& what) const;

  [[nodiscard]] std::vector<Index> shape() const;
  /// The whole dataset; the first argument is only there to match.
  [[nodiscard]] std::vector<double> read(std::nullopt_t whole = std::nullopt, bool finite = true) const;

  [[nodiscard]] bool has_attribute(std::string const& name) const;
  [[nodiscard]] std::string text(std::string const& name) const;

 private:
  class File;
  enum class Kind { root, group, dataset };
  struct Place {
    Kind kind = Kind::root;
    int reference = 0;
  };

  [[nodiscard]] std::map<std::string, Place> children() const;

  std::shared_ptr<File> file_;
  std::string file_name_, path_;
  Place place_;
};

}  // namespace granary::io::hdf4
