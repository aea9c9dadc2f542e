// Triangular solves, halved until nearly all the work is matrix products.
#pragma once

#include "core/runtime/device/blas.hpp"

namespace granary::lu::detail {

/// Where to cut `count` rows or columns in two, so that the first part is made of whole `unit`s.
inline Index split_point(Index count, Index unit) {
  return runtime::divide_up(count, 2 * unit) * unit;
}

/// b = L^-1 b, with L the unit lower triangle of `a`.
template <class T>
void solve_lower(Exec const& exec, runtime::MatrixBlock<T> a, runtime::MatrixBlock<T> b,
                 runtime::TensorCores const* tensor_cores = nullptr);

/// b = U^-1 b, with U the upper triangle of `a`.
template <class T>
void solve_upper(Exec const& exec, runtime::MatrixBlock<T> a, runtime::MatrixBlock<T> b);

/// b = L^-T b.
template <class T>
void solve_lower_transposed(Exec const& exec, runtime::MatrixBlock<T> a, runtime::MatrixBlock<T> b);

/// b = U^-T b.
template <class T>
void solve_upper_transposed(Exec const& exec, runtime::MatrixBlock<T> a, runtime::MatrixBlock<T> b);

}  // namespace granary::lu::detail
