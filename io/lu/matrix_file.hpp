// LU's files. HDF5 holds matrices by rows, and the kernels by columns.
#pragma once

#include <functional>

#include "core/lu/host/system.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::io {

struct SystemFile {
  lu::System system;
  hdf5::Extents b_shape;  ///< (n) or (n, k)
  bool has_b = false;     ///< if not, b is A times a vector of ones
};

/// Reads HDF5 or Matrix Market. `before_allocating` is told n and the number of right-hand sides.
SystemFile read_system(std::string const& path, std::function<void(Index, Index)> const& before_allocating);

/// Writes `rows` rows, from row `first` on, of a dataset with one or two axes. `values` is column-major, with columns
/// that are `rows` long.
void write_rows(hdf5::Node const& dataset, Index first, Index rows, std::span<double const> values);

}  // namespace granary::io
