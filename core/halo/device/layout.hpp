// Where a rank keeps its cells, and loops over boxes of them. Cells always go by their coordinates in the whole grid.
#pragma once

#include "core/halo/host/box.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::halo {

struct Layout {
  Index origin = 0;  ///< the offset that cell (0, 0, 0) would have
  Index pitch = 0;
  Index plane = 0;
  Index size = 0;  ///< of the array

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index x, Index y, Index z) const {
    return origin + x + y * pitch + z * plane;
  }
};

/// The cells of a box one after the other.
inline Layout packed(Box const& box, Index start = 0) {
  Layout layout{0, box.extent(0), box.extent(0) * box.extent(1), start + box.cells()};
  layout.origin = start - layout(box.lo[0], box.lo[1], box.lo[2]);
  return layout;
}

/// Cells per 128 bytes of f32: the alignment of rows, and the room at both ends for vectors that overhang.
inline constexpr Index row_alignment = 32;

/// Rows in which cell `aligned_x` starts a cache line. Short rows stay packed.
inline Layout aligned(Box const& box, Index aligned_x) {
  Index const width = box.extent(0);
  Index const pitch = width < 4 * row_alignment ? width : runtime::round_up(width, row_alignment);
  Layout layout{0, pitch, pitch * box.extent(1), pitch * box.extent(1) * box.extent(2) + 4 * row_alignment};
  layout.origin = 2 * row_alignment - layout(aligned_x, box.lo[1], box.lo[2]);
  return layout;
}

/// Deals the cells of a box out to items: one each on a GPU, a stretch of a row on a CPU.
template <class Visit>
struct CellItems {
  static constexpr Index stretch = runtime::on_gpu ? 1 : 4096;
  Box box;
  Visit visit;

  [[nodiscard]] Index items() const {
    return runtime::divide_up(box.extent(0), stretch) * box.extent(1) * box.extent(2);
  }

  template <class... Total>
  KOKKOS_FORCEINLINE_FUNCTION void each(Index item, Total&... total) const {
    Index const per_row = runtime::divide_up(box.hi[0] - box.lo[0], stretch);
    Index const row = item / per_row;
    Index const first = box.lo[0] + (item - row * per_row) * stretch;
    Index const y = box.lo[1] + row % (box.hi[1] - box.lo[1]);
    Index const z = box.lo[2] + row / (box.hi[1] - box.lo[1]);
    Index const end = runtime::smaller(first + stretch, box.hi[0]);
    for (Index x = first; x < end; ++x) visit(x, y, z, total...);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const { each(item); }
};

/// Calls visit(x, y, z) for each cell.
template <class Visit>
void for_cells(std::string const& label, Exec const& exec, Box const& box, Visit const& visit) {
  CellItems<Visit> const cells{box, visit};
  Kokkos::parallel_for(label, runtime::Range(exec, 0, cells.items()), cells);
}

template <class Visit, class Total>
struct CellReduction {
  CellItems<Visit> cells;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item, Total& total) const {
    Total own = total;  // a copy can stay in registers
    cells.each(item, own);
    total = own;
  }
};

/// Calls visit(x, y, z, sums) for each cell.
template <int Count, class Visit>
runtime::Sums<Count> sum_cells(std::string const& label, Exec const& exec, Box const& box, Visit const& visit) {
  CellReduction<Visit, runtime::Sums<Count>> const kernel{{box, visit}};
  runtime::Sums<Count> sums;
  Kokkos::parallel_reduce(label, runtime::Range(exec, 0, kernel.cells.items()), kernel, sums);
  return sums;
}

/// Calls visit(x, y, z, largest) for each cell. The result is at least 0.
template <class Visit>
double max_cells(std::string const& label, Exec const& exec, Box const& box, Visit const& visit) {
  CellReduction<Visit, double> const kernel{{box, visit}};
  double largest = 0;
  Kokkos::parallel_reduce(label, runtime::Range(exec, 0, kernel.cells.items()), kernel, Kokkos::Max<double>(largest));
  return runtime::larger(largest, 0.0);
}

template <class From, class To>
struct CopyCell {
  From const* from;
  Layout from_layout;
  To* to;
  Layout to_layout;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index x, Index y, Index z) const {
    to[to_layout(x, y, z)] = static_cast<To>(from[from_layout(x, y, z)]);
  }
};

template <class From, class To>
void copy_cells(std::string const& label, Exec const& exec, Box const& box, From const* from, Layout from_layout,
                To* to, Layout to_layout) {
  for_cells(label, exec, box, CopyCell<From, To>{from, from_layout, to, to_layout});
}

}  // namespace granary::halo
