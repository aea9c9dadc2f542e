#pragma once

#include "core/runtime/device/blas.hpp"

namespace granary::lu::detail {

/// Brings `count` pivot rows to the top, in all columns at once. Row i < count receives row origin[i]; if that was a
/// row p >= count, then p receives row origin[p], one of the top rows. No other row moves.
/// The columns from `skip_first` on, `skip_count` of them, are left out. `labels` is moved like one more column.
template <class T>
void permute_rows(Exec const& exec, runtime::MatrixBlock<T> block, int const* origin, Index count, int* labels,
                  Index skip_first = 0, Index skip_count = 0);

}  // namespace granary::lu::detail
