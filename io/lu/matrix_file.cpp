#include "io/lu/matrix_file.hpp"

#include <fmt/format.h>

#include <granary/io.hpp>

#include "core/runtime/host/numbers.hpp"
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

RightHandSides read_right_hand_sides(hdf5::Node const& dataset, Index n,
                                     std::function<void(Index)> const& before_allocating) {
  auto const shape = dataset.shape();
  if (shape.empty() || shape.size() > 2 || shape[0] != n || shape.back() == 0)
    dataset.fail(
        fmt::format("has shape {0}, but ({1}) or ({1}, k) is wanted, to match the matrix", hdf5::shape_text(shape), n));
  before_allocating(shape.size() == 2 ? shape[1] : 1);
  return {read_by_columns(dataset), shape};
}

SystemFile read_system(std::string const& path, std::optional<RightHandSideFile> const& b_file,
                       std::function<void(Index, Index)> const& before_allocating) {
  SystemFile result;
  lu::System& system = result.system;
  std::optional<RightHandSides> b;
  auto const before_b = [&](Index count) { before_allocating(system.n, count); };
  // b comes first, so that a fault in it is found before a large matrix is read.
  auto const before_a = [&](Index n) {
    system.n = n;
    before_b(1);
    if (b_file) b = read_right_hand_sides(*b_file, n, before_b);
  };
  if (hdf5::is_hdf5(path)) {
    auto const file = open_input(path);
    auto const shape = file["A"].shape();
    if (shape.size() != 2 || shape[0] != shape[1] || shape[0] == 0)
      file["A"].fail(fmt::format("has shape {}, but LU needs a square matrix", hdf5::shape_text(shape)));
    before_a(shape[0]);
    result.has_b = file.has("b");
    if (!b && result.has_b) b = read_right_hand_sides(file["b"], system.n, before_b);
    system.a = read_by_columns(file["A"]);
  } else {
    system.a = read_matrix_market(path, before_a).entries;
  }
  system.b_is_made_up = !b;
  if (!b) b = RightHandSides{lu::row_sums(system), {system.n}};
  if (!runtime::all_finite(b->values))
    throw InputError(path + ": there is no right-hand side, and A times a vector of ones overflows; give one with -b");
  system.b = std::move(b->values);
  result.b_shape = b->shape;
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
