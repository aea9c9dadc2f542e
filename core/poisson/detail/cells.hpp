// A rank's cells with a layer of ghosts around them, and loops over them. Coordinates count from its first cell.
#pragma once

#include "core/halo/device/layout.hpp"
#include "core/poisson/detail/geometric/mesh.hpp"
#include "core/runtime/device/stretches.hpp"

namespace granary::poisson::detail {

using namespace runtime;
using halo::Box;
using halo::Layout;

struct Cell {
  int x, y, z;
  Index at;  ///< in the padded array
};

struct Cells {
  int count[halo::axes] = {};
  /// A y or z axis of one insulated cell has no ghosts. Its stride is 0, so the cell is its own neighbour.
  Layout layout;

  explicit Cells(Mesh const& mesh) {
    Index stride[halo::axes] = {};
    layout.size = 1;
    for (int axis = 0; axis < halo::axes; ++axis) {
      count[axis] = mesh.axes[axis].count();
      if (axis > 0 && mesh.axes[axis].total() == 1 && mesh.axes[axis].side != Side::fixed) continue;
      stride[axis] = layout.size;
      layout.origin += stride[axis];
      layout.size *= count[axis] + 2;
    }
    layout.pitch = stride[1];
    layout.plane = stride[2];
  }

  [[nodiscard]] Box box() const { return {{0, 0, 0}, {count[0], count[1], count[2]}}; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index stride(int axis) const {
    return layout(axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0) - layout.origin;
  }
};

/// Deals cells out to items. A CPU's item is a stretch of a row; a GPU's is one cell in each of a few rows.
struct CellDealer {
  static constexpr int stretch = on_gpu ? 1 : 8192;
  static constexpr int rows = on_gpu ? 4 : 1;
  Cells cells;
  unsigned per_row = divide_up(cells.count[0], stretch);
  unsigned per_plane = divide_up(cells.count[1], rows);

  [[nodiscard]] Range items(Exec const& exec) const { return {exec, 0, Index{per_row} * per_plane * cells.count[2]}; }

  /// Calls visit(row, first, end, y, z, start), where `row` counts the item's rows, and `start` is the place of x = 0.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_rows(Index item, Visit const& visit) const {
    unsigned const line = static_cast<unsigned>(item) / per_row;
    int const first = static_cast<int>(static_cast<unsigned>(item) - line * per_row) * stretch;
    auto const z = static_cast<int>(line / per_plane);
    int const first_y = static_cast<int>(line - z * per_plane) * rows;
    int const end = on_gpu ? first + 1 : first + smaller(int{stretch}, cells.count[0] - first);
    GRANARY_UNROLL
    for (int row = 0; row < rows; ++row) {
      int const y = first_y + row;
      if (y < cells.count[1]) visit(row, first, end, y, z, cells.layout(0, y, z));
    }
  }
};

template <class T, class Value>
struct SetCells {
  CellDealer dealer;
  T* to;
  Value value;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    Value const own = value;  // which no store can change, so that it stays in registers
    T* const out = to;
    // A GPU thread loads for all its rows before it stores for any, and so waits for memory only once.
    [[maybe_unused]] T found[CellDealer::rows] = {};
    if (on_gpu)
      dealer.for_rows(item, [&](int row, int x, int /*end*/, int y, int z, Index start) {
        found[row] = own(Cell{x, y, z, start + x});
      });
    dealer.for_rows(item, [&](int row, int first, int end, int y, int z, Index start) {
      for_stretch(first, end, [&](int x) { out[start + x] = on_gpu ? found[row] : own(Cell{x, y, z, start + x}); });
    });
  }
};

/// Stores value(cell) for each cell. It may read `to` at that cell alone.
template <class T, class Value>
void set_cells(char const* label, Exec const& exec, Cells const& cells, T* to, Value const& value) {
  SetCells<T, Value> const kernel{{cells}, to, value};
  Kokkos::parallel_for(label, as_kernel_argument(kernel.dealer.items(exec)), kernel);
}

template <class Term>
struct SumOverCells {
  CellDealer dealer;
  Term term;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item, double& total) const {
    Term const own = term;
    dealer.for_rows(item, [&](int /*row*/, int first, int end, int y, int z, Index start) {
      total += sum_stretch(first, end, [&](int x) { return own(Cell{x, y, z, start + x}); });
    });
  }
};

/// This rank's sum of term(cell), which may store at that cell.
template <class Term>
double sum_over_cells(char const* label, Exec const& exec, Cells const& cells, Term const& term) {
  SumOverCells<Term> const kernel{{cells}, term};
  double total = 0;
  Kokkos::parallel_reduce(label, as_kernel_argument(kernel.dealer.items(exec)), kernel, total);
  return total;
}

template <class T>
struct LargestSize {
  T const* values;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index x, Index y, Index z, double& largest) const {
    note_error(largest, values[layout(x, y, z)]);
  }
};

/// Of this rank's values.
template <class T>
double largest_size(Exec const& exec, Cells const& cells, T const* values) {
  return halo::max_cells("granary::poisson::largest", exec, cells.box(), LargestSize<T>{values, cells.layout});
}

}  // namespace granary::poisson::detail
