// LU's files. HDF5 holds matrices by rows, and the kernels by columns.
#pragma once

#include <functional>

#include "core/lu/host/system.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::io {

struct RightHandSideFile {
  std::string path;
  // For columns of text, as in ColumnOptions.
  Index skip = 0;
  std::optional<char> decimal = std::nullopt;
};

struct RightHandSides {
  std::vector<double> values;  ///< column-major
  hdf5::Extents shape;         ///< (n) or (n, k)
};

/// For a matrix of order n, from Matrix Market, HDF5's /b or columns of text. `before_allocating` is told their number.
RightHandSides read_right_hand_sides(RightHandSideFile const& file, Index n,
                                     std::function<void(Index)> const& before_allocating);
RightHandSides read_right_hand_sides(hdf5::Node const& dataset, Index n,
                                     std::function<void(Index)> const& before_allocating);

struct SystemFile {
  lu::System system;
  hdf5::Extents b_shape;
  bool has_b = false;  ///< whether the matrix's own file has one
};

/// Reads HDF5 or Matrix Market. b comes from `b_file`, or else from /b, or else is A times a vector of ones.
/// `before_allocating` is told n and the number of right-hand sides.
SystemFile read_system(std::string const& path, std::optional<RightHandSideFile> const& b_file,
                       std::function<void(Index, Index)> const& before_allocating);

/// Writes `rows` rows, from row `first` on, of a dataset with one or two axes. `values` is column-major, with columns
/// that are `rows` long.
void write_rows(hdf5::Node const& dataset, Index first, Index rows, std::span<double const> values);

}  // namespace granary::io
