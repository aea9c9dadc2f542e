// Matrix products, through Kokkos Kernels on the vendor's BLAS.
#pragma once

#include <granary/views.hpp>

#include "core/runtime/device/backend.hpp"

namespace granary::runtime {

/// A block of a column-major matrix. Cheaper to cut up and to hand to a kernel than a View.
template <class T>
struct MatrixBlock {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index stride = 0;

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index row, Index column) const { return data[row + column * stride]; }
  [[nodiscard]] MatrixBlock part(Index row, Index column, Index height, Index width) const {
    return {data + row + column * stride, height, width, stride};
  }
  [[nodiscard]] MatrixBlock row_range(Index first, Index count) const { return part(first, 0, count, columns); }
  [[nodiscard]] MatrixBlock column_range(Index first, Index count) const { return part(0, first, rows, count); }
};

template <class T>
MatrixBlock<T> block_of(Matrix<T> const& matrix) {
  return {matrix.data(), static_cast<Index>(matrix.extent(0)), static_cast<Index>(matrix.extent(1)),
          static_cast<Index>(larger<std::size_t>(matrix.stride(1), matrix.extent(0)))};
}

class TensorCores;

/// c -= a b. Large f32 products go to the tensor cores, if those are given.
template <class T>
void subtract_product(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b, MatrixBlock<T> c,
                      TensorCores const* tensor_cores = nullptr);

/// y -= a^T x.
template <class T>
void subtract_transposed_product(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> x, MatrixBlock<T> y);

/// Lets the BLAS take its work space, which the first product would otherwise do. Throws TooLarge if there is no room.
void prepare_products(Exec const& exec);

}  // namespace granary::runtime
