#include "io/lu/matrix_file.hpp"

#include <fmt/format.h>

#include <granary/io.hpp>

#include "core/lu/host/driver.hpp"
#include "core/runtime/host/numbers.hpp"
#include "io/lu/matrix_market.hpp"
#include "io/results/output_file.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

/// Calls visit(slab, first, count) for stretches of `rows` rows, so that transposing needs little room.
template <class Visit>
void for_stretches(hdf5::Extents const& shape, Index offset, Index rows, Visit const& visit) {
  Index const columns = shape.size() == 2 ? shape[1] : 1;
  Index const height = std::max<Index>((Index{1} << 20) / columns, 1);
  for (Index first = 0; first < rows; first += height) {
    hdf5::Slab slab{hdf5::Extents(shape.size()), shape};
    slab.start[0] = offset + first;
    slab.count[0] = std::min(height, rows - first);
    visit(slab, first, columns);
  }
}

/// to(j, i) = from(i, j), by tiles that stay in the cache.
void transpose(double const* from, Index from_stride, double* to, Index to_stride, Index rows, Index columns) {
  constexpr Index tile = 16;
  for (Index top = 0; top < rows; top += tile)
    for (Index j = 0; j < columns; ++j)
      for (Index i = top; i < std::min(top + tile, rows); ++i) to[j * to_stride + i] = from[i * from_stride + j];
}

std::vector<double> read_dataset_by_columns(hdf5::Node const& dataset) {
  auto const shape = dataset.shape();
  std::vector<double> values(shape[0] * (shape.size() == 2 ? shape[1] : 1));
  for_stretches(shape, 0, shape[0], [&](hdf5::Slab const& slab, Index first, Index columns) {
    transpose(dataset.read(slab).data(), columns, &values[first], shape[0], slab.count[0], columns);
  });
  return values;
}

/// To columns that are `stride` apart.
void read_tile(NpyFile& file, lu::Tile const& tile, double* to, Index stride) {
  Index const rows = file.shape().front();
  Index const columns = file.shape().size() == 2 ? file.shape().back() : 1;
  if (file.is_column_major() || columns == 1) {
    for (Index j = 0; j < tile.columns; ++j)
      file.read(tile.first_row + (tile.first_column + j) * rows, std::span(to + j * stride, tile.rows));
    return;
  }
  std::vector<double> by_rows(tile.rows * tile.columns);
  Index const together = tile.columns == columns ? tile.rows : 1;
  for (Index i = 0; i < tile.rows; i += together)
    file.read((tile.first_row + i) * columns + tile.first_column,
              std::span(by_rows).subspan(i * tile.columns, together * tile.columns));
  transpose(by_rows.data(), tile.columns, to, stride, tile.rows, tile.columns);
}

void copy_tile(StoredEntries const& matrix, lu::Tile const& tile, std::span<double> to) {
  std::fill(to.begin(), to.end(), 0.0);
  for (Index j = 0; j < tile.columns; ++j) {
    Index const column = tile.first_column + j;
    if (!matrix.dense.entries.empty())
      std::copy_n(&matrix.dense.entries[tile.first_row + column * matrix.dense.rows], tile.rows, &to[j * tile.rows]);
    auto const end = matrix.listed.lower_bound({column, tile.first_row + tile.rows});
    for (auto entry = matrix.listed.lower_bound({column, tile.first_row}); entry != end; ++entry)
      to[entry->first.second - tile.first_row + j * tile.rows] = entry->second;
  }
}

/// `where` is a dataset, a file or an array.
template <class Where>
Index order_in(Where const& where) {
  auto const& shape = where.shape();
  if (shape.size() != 2 || shape[0] != shape[1] || shape[0] == 0)
    where.fail(fmt::format("has shape {}, but LU needs a square matrix", hdf5::shape_text(shape)));
  return shape[0];
}

template <class Where>
Index right_hand_sides_in(Where const& where, Index n) {
  auto const shape = where.shape();
  if (shape.empty() || shape.size() > 2 || shape[0] != n || shape.back() == 0)
    where.fail(
        fmt::format("has shape {0}, but ({1}) or ({1}, k) is wanted, to match the matrix", hdf5::shape_text(shape), n));
  return shape.size() == 2 ? shape[1] : 1;
}

}  // namespace

std::vector<double> read_by_columns(NpyFile& file) {
  auto const& shape = file.shape();
  std::vector<double> values(shape[0] * (shape.size() == 2 ? shape[1] : 1));
  if (file.is_column_major()) {
    read_tile(file, {0, shape[0], 0, std::ssize(values) / shape[0]}, values.data(), shape[0]);
    return values;
  }
  for_stretches(shape, 0, shape[0], [&](hdf5::Slab const& slab, Index first, Index columns) {
    read_tile(file, {first, slab.count[0], 0, columns}, &values[first], shape[0]);
  });
  return values;
}

RightHandSides read_right_hand_sides(hdf5::Node const& dataset, Index n,
                                     std::function<void(Index)> const& before_allocating) {
  before_allocating(right_hand_sides_in(dataset, n));
  return {read_dataset_by_columns(dataset), dataset.shape()};
}

RightHandSides read_right_hand_sides(GivenArrays const& b, Index n,
                                     std::function<void(Index)> const& before_allocating) {
  before_allocating(right_hand_sides_in(b, n));
  return {b.array().on_host({.by_columns = true}), b.shape()};
}

SystemFile read_system(SystemSource const& source, std::function<void(Index, Index)> const& before_allocating) {
  std::string const& path = source.path;
  bool const by_tiles = source.by_tiles;
  SystemFile result;
  lu::System& system = result.system;
  std::optional<RightHandSides> b;
  auto const before_b = [&](Index count) { before_allocating(system.n, count); };
  // b comes first, so that a fault in it is found before a large matrix is read.
  auto const before_a = [&](Index n) {
    system.n = n;
    before_b(1);
    if (source.b_file) b = read_right_hand_sides(*source.b_file, n, before_b);
    if (source.b_array) b = read_right_hand_sides(*source.b_array, n, before_b);
  };
  if (source.array) {
    before_a(order_in(*source.array));
    auto const& array = source.array->array();
    system.is_row_major = std::abs(array.strides[1]) < std::abs(array.strides[0]);
    system.on_device = array.on_device({.by_columns = !system.is_row_major, .may_be_lent = source.may_borrow});
  } else if (hdf5::is_hdf5(path)) {
    auto const file = open_input(path);
    auto const a = file["A"];
    before_a(order_in(a));
    result.has_b = file.has("b");
    if (!b && result.has_b) b = read_right_hand_sides(file["b"], system.n, before_b);
    if (!by_tiles) system.a = read_dataset_by_columns(a);
    if (by_tiles)
      system.read = [file, a](lu::Tile const& tile, std::span<double> to) {
        auto const by_rows = a.read(hdf5::Slab{{tile.first_row, tile.first_column}, {tile.rows, tile.columns}});
        transpose(by_rows.data(), tile.columns, to.data(), tile.rows, tile.rows, tile.columns);
      };
  } else if (is_npy(path)) {
    auto const file = std::make_shared<NpyFile>(path);
    before_a(order_in(*file));
    if (!by_tiles) system.a = read_by_columns(*file);
    if (by_tiles)
      system.read = [file](lu::Tile const& tile, std::span<double> to) {
        read_tile(*file, tile, to.data(), tile.rows);
      };
  } else if (by_tiles) {
    auto const matrix = std::make_shared<StoredEntries>(read_sparse_matrix_market(path, before_a));
    system.read = [matrix](lu::Tile const& tile, std::span<double> to) { copy_tile(*matrix, tile, to); };
  } else {
    system.a = read_matrix_market(path, before_a).entries;
  }
  system.b_is_made_up = !b;
  if (b) system.b = std::move(b->values);
  result.b_shape = b ? b->shape : hdf5::Extents{system.n};
  return result;
}

void make_up_right_hand_side(SystemFile& file, std::string const& path) {
  file.system.b = file.system.on_device.empty() ? lu::row_sums(file.system) : lu::row_sums_on_device(file.system);
  if (!runtime::all_finite(file.system.b))
    throw InputError(path + ": there is no right-hand side, and A times a vector of ones overflows; give one with -b");
}

std::vector<double> row_major(std::span<double const> by_columns, Index rows) {
  std::vector<double> values(by_columns.size());
  Index const columns = std::ssize(values) / rows;
  transpose(by_columns.data(), rows, values.data(), columns, columns, rows);
  return values;
}

void write_matrix(hdf5::Node const& dataset, lu::System const& system) {
  std::vector<double> room;
  for_stretches(dataset.shape(), 0, system.n, [&](hdf5::Slab const& slab, Index first, Index columns) {
    write_rows(dataset, first, slab.count[0], system.entries({first, slab.count[0], 0, columns}, room));
  });
}

bool is_solution_name(std::string const& path) {
  return lower_case(path).ends_with(".npy") || lower_case(path).ends_with(".mtx");
}

void write_solution(std::string const& path, hdf5::Extents const& shape, std::span<double const> x) {
  write_text_file(path,
                  lower_case(path).ends_with(".npy") ? npy_bytes(shape, x) : matrix_market_text(shape.front(), x));
}

void write_rows(hdf5::Node const& dataset, Index first, Index rows, std::span<double const> values) {
  for_stretches(dataset.shape(), first, rows, [&](hdf5::Slab const& slab, Index done, Index columns) {
    std::vector<double> by_rows(slab.count[0] * columns);
    transpose(&values[done], rows, by_rows.data(), columns, columns, slab.count[0]);
    dataset.write(by_rows, slab);
  });
}

}  // namespace granary::io
