// LU's files. HDF5 holds matrices by rows, and the kernels by columns.
#pragma once

#include <functional>

#include "core/lu/host/system.hpp"
#include "io/arrays/given_arrays.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/npy/npy.hpp"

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

/// For a matrix of order n, from Matrix Market, .npy, HDF5's /b or columns of text. `before_allocating` is told their
/// number.
RightHandSides read_right_hand_sides(RightHandSideFile const& file, Index n,
                                     std::function<void(Index)> const& before_allocating);
RightHandSides read_right_hand_sides(hdf5::Node const& dataset, Index n,
                                     std::function<void(Index)> const& before_allocating);
RightHandSides read_right_hand_sides(GivenArrays const& b, Index n,
                                     std::function<void(Index)> const& before_allocating);

/// Column-major. The file has one or two axes.
std::vector<double> read_by_columns(NpyFile& file);

struct SystemFile {
  lu::System system;
  hdf5::Extents b_shape;
  bool has_b = false;  ///< whether the matrix's own file has one
};

struct SystemSource {
  std::string path;  ///< HDF5, .npy or Matrix Market
  std::optional<RightHandSideFile> b_file = {};
  bool by_tiles = false;  ///< leaves the matrix in its file, unless that is text
  /// In place of those files. The matrix goes to the device.
  std::optional<GivenArrays> array = {}, b_array = {};
  bool may_borrow = false;  ///< whether the system is dropped before that array is
};

/// b comes from the source's own for it, or else from /b, or else stays empty. `before_allocating` is told n and the
/// number of right-hand sides.
SystemFile read_system(SystemSource const& source, std::function<void(Index, Index)> const& before_allocating);

/// Gives a system without b that of A times a vector of ones. Collective over its ranks.
void make_up_right_hand_side(SystemFile& file, std::string const& path);

std::vector<double> row_major(std::span<double const> by_columns, Index rows);

/// Copies the matrix into a dataset, a few rows at a time.
void write_matrix(hdf5::Node const& dataset, lu::System const& system);

/// Whether the name asks for a file that holds the solution alone: .npy or Matrix Market.
bool is_solution_name(std::string const& path);
/// In the format that the name says. `x` is column-major.
void write_solution(std::string const& path, hdf5::Extents const& shape, std::span<double const> x);

/// Writes `rows` rows, from row `first` on, of a dataset with one or two axes. `values` is column-major, with columns
/// that are `rows` long.
void write_rows(hdf5::Node const& dataset, Index first, Index rows, std::span<double const> values);

}  // namespace granary::io
