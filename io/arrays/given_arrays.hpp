// Arrays that a caller hands over in memory, in place of an input file.
#pragma once

#include <map>
#include <optional>

#include "core/runtime/host/borrowed_array.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::io {

/// By their paths in the HDF5 file that they stand for, such as "sets/0/counts".
using ArraysByPath = std::map<std::string, runtime::BorrowedArray>;

/// All of them, a group of them, or one. It has the functions of an hdf5::Node that is read, so that one template can
/// read both.
class GivenArrays {
 public:
  explicit GivenArrays(ArraysByPath const& arrays) : arrays_(&arrays) {}

  [[nodiscard]] bool empty() const { return arrays_->empty(); }
  [[nodiscard]] bool has(std::string const& name) const;
  [[nodiscard]] GivenArrays operator[](std::string const& name) const;
  [[nodiscard]] std::vector<std::string> children() const;
  [[noreturn]] void fail(std::string const& what) const;

  [[nodiscard]] runtime::BorrowedArray const& array() const;
  [[nodiscard]] hdf5::Extents shape() const { return array().shape; }
  void require_shape(hdf5::Extents const& wanted, std::string const& why) const;
  [[nodiscard]] std::vector<double> read(std::nullopt_t /*slab*/ = std::nullopt, bool finite = true) const {
    return array().on_host({.allows_missing = !finite});
  }

 private:
  [[nodiscard]] std::string path_to(std::string const& name) const { return path_.empty() ? name : path_ + '/' + name; }

  ArraysByPath const* arrays_;
  std::string path_;
};

}  // namespace granary::io
