// Loops over all entries of a block.
#pragma once

#include "core/runtime/device/blas.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::lu::detail {

using runtime::MatrixBlock;

template <class Visit>
struct EntryItems {
  /// A CPU's thread takes a stretch of a column, and a GPU's one entry.
  static constexpr Index stretch = runtime::on_gpu ? 1 : 4096;
  Index rows, stretches;
  Visit visit;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    Index const column = item / stretches;
    Index const first = (item - column * stretches) * stretch;
    Index const end = runtime::smaller(first + stretch, rows);
    for (Index row = first; row < end; ++row) visit(row, column);
  }
};

/// Calls visit(row, column) on the device.
template <class Visit>
void for_each_entry(std::string const& label, Exec const& exec, Index rows, Index columns, Visit const& visit) {
  Index const stretches = runtime::divide_up(rows, EntryItems<Visit>::stretch);
  if (stretches * columns == 0) return;
  Kokkos::parallel_for(label, runtime::Range(exec, 0, stretches * columns), EntryItems<Visit>{rows, stretches, visit});
}

template <class To, class From>
struct CopyEntry {
  MatrixBlock<To> to;
  MatrixBlock<From> from;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j) const { to(i, j) = static_cast<To>(from(i, j)); }
};

template <class To, class From>
void copy_block(Exec const& exec, MatrixBlock<To> to, MatrixBlock<From> from) {
  for_each_entry("granary::lu::copy_block", exec, from.rows, from.columns, CopyEntry<To, From>{to, from});
}

/// Between row i of `packed` and row rows[i] of `listed`.
template <class T, bool Scatters>
struct CopyListedRow {
  MatrixBlock<T> listed, packed;
  int const* rows;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j) const {
    runtime::prefetch(&listed(rows[i], runtime::smaller(j + 1, listed.columns - 1)));
    if constexpr (Scatters) {
      listed(rows[i], j) = packed(i, j);
    } else {
      packed(i, j) = listed(rows[i], j);
    }
  }
};

template <class T>
void gather_rows(Exec const& exec, MatrixBlock<T> to, MatrixBlock<T> from, int const* rows) {
  for_each_entry("granary::lu::gather_rows", exec, to.rows, to.columns, CopyListedRow<T, false>{from, to, rows});
}

template <class T>
void scatter_rows(Exec const& exec, MatrixBlock<T> to, int const* rows, MatrixBlock<T> from) {
  for_each_entry("granary::lu::scatter_rows", exec, from.rows, from.columns, CopyListedRow<T, true>{to, from, rows});
}

/// Moves blocks between the device and contiguous vectors on the host. Both functions wait.
template <class T>
class HostCopies {
 public:
  HostCopies(Exec const& exec, Index most_entries)
      : exec_(exec), room_(runtime::allocate<Vector<T>>("granary::lu::host_copies", most_entries)) {}

  [[nodiscard]] std::vector<T> fetch(MatrixBlock<T> block) const {
    copy_block(exec_, packed(block.rows, block.columns), block);
    std::vector<T> values(block.rows * block.columns);
    runtime::download<T>(exec_, room_.data(), values);
    return values;
  }

  /// The block is valid until the next call.
  [[nodiscard]] MatrixBlock<T> bring(std::span<T const> values, Index rows, Index columns) const {
    runtime::upload<T>(exec_, values.first(rows * columns), room_.data());
    return packed(rows, columns);
  }

 private:
  [[nodiscard]] MatrixBlock<T> packed(Index rows, Index columns) const {
    return {room_.data(), rows, columns, runtime::larger<Index>(rows, 1)};
  }

  Exec exec_;
  Vector<T> room_;
};

}  // namespace granary::lu::detail
