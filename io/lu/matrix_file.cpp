#include "io/lu/matrix_file.hpp"

#include <fmt/format.h>

#include <granary/io.hpp>

#include "io/results/results.hpp"

namespace granary::io {
namespace {

/// Calls visit(slab, first, count) for stretches of `rows` rows, so that transposing needs little room.
template <class Visit>
void for_stretches(hdf5::Extents const& shape, Index offset, Index rows, Visit const& visit) {
  Index const columns = shape.size() == 2 ? shape[1] : 1;
  Index const height = std::max<Index>((Index{1} << 22) / columns, 1);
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

std::vector<double> read_by_columns(hdf5::Node const& dataset) {
  auto const shape = dataset.shape();
  std::vector<double> values(shape[0] * (shape.size() == 2 ? shape[1] : 1));
  for_stretches(shape, 0, shape[0], [&](hdf5::Slab const& slab, Index first, Index columns) {
    transpose(dataset.read(slab).data(), columns, &values[first], shape[0], slab.count[0], columns);
  });
  return values;
}

}  // namespace

SystemFile read_system(std::string const& path, std::function<void(Index, Index)> const& before_allocating) {
  SystemFile result;
  if (hdf5::is_hdf5(path)) {
    auto const file = open_input(path);
    auto const shape = file["A"].shape();
    if (shape.size() != 2 || shape[0] != shape[1] || shape[0] == 0)
      file["A"].fail(fmt::format("has shape {}, but LU needs a square matrix", hdf5::shape_text(shape)));
    result.has_b = file.has("b");
    auto const& b = result.b_shape = result.has_b ? file["b"].shape() : hdf5::Extents{shape[0]};
    if (b.empty() || b.size() > 2 || b[0] != shape[0] || b.back() == 0)
      file["b"].fail(
          fmt::format("has shape {0}, but ({1}) or ({1}, k) is wanted, to match /A", hdf5::shape_text(b), shape[0]));
    before_allocating(shape[0], b.size() == 2 ? b[1] : 1);
    result.system = {shape[0], read_by_columns(file["A"]),
                     result.has_b ? read_by_columns(file["b"]) : std::vector<double>()};
  } else {
    auto matrix = read_matrix_market(path, [&](Index n) { before_allocating(n, 1); });
    result.system = {matrix.n, std::move(matrix.entries), {}};
    result.b_shape = {matrix.n};
  }
  if (!result.has_b) result.system.b = lu::row_sums(result.system);
  return result;
}

void write_rows(hdf5::Node const& dataset, Index first, Index rows, std::span<double const> values) {
  for_stretches(dataset.shape(), first, rows, [&](hdf5::Slab const& slab, Index done, Index columns) {
    std::vector<double> by_rows(slab.count[0] * columns);
    transpose(&values[done], rows, by_rows.data(), columns, columns, slab.count[0]);
    dataset.write(by_rows, slab);
  });
}

}  // namespace granary::io
