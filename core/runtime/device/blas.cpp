#include "core/runtime/device/blas.hpp"

#include <KokkosBlas2_gemv.hpp>
#include <KokkosBlas3_gemm.hpp>
#include <mutex>
#include <vector>

#include "core/runtime/device/instance.hpp"
#include "core/runtime/device/tensor_cores.hpp"
#include "core/runtime/host/blas_memory.hpp"

namespace granary::runtime {
namespace {

// Kokkos Kernels hands a product to the vendor only if its Views name the memory space.
template <class T>
using Operand =
    Kokkos::View<T**, Kokkos::LayoutLeft, Kokkos::Device<Exec, Exec::memory_space>, Kokkos::MemoryUnmanaged>;

template <class T>
Operand<T> operand(MatrixBlock<T> block) {
  return Kokkos::subview(Operand<T>(block.data, block.stride, block.columns), Kokkos::pair<Index, Index>(0, block.rows),
                         Kokkos::ALL);
}

template <class T>
auto column_operand(MatrixBlock<T> block) {
  return Kokkos::subview(operand(block), Kokkos::ALL, 0);
}

/// Only the later Kokkos Kernels take the instance.
template <class T>
void subtract_by_gemv(Exec const& exec, char const* mode, MatrixBlock<T> a, MatrixBlock<T> x, MatrixBlock<T> y) {
  auto const from = column_operand(x);
  auto const to = column_operand(y);
  if constexpr (requires { KokkosBlas::gemv(exec, mode, T{}, operand(a), from, T{}, to); }) {
    KokkosBlas::gemv(exec, mode, T{-1}, operand(a), from, T{1}, to);
  } else {
    KokkosBlas::gemv(mode, T{-1}, operand(a), from, T{1}, to);
  }
}

template <class T>
void subtract_by_gemm(Exec const& exec, char const* mode, MatrixBlock<T> a, MatrixBlock<T> b, MatrixBlock<T> c) {
  if constexpr (requires { KokkosBlas::gemm(exec, mode, "N", T{}, operand(a), operand(b), T{}, operand(c)); }) {
    KokkosBlas::gemm(exec, mode, "N", T{-1}, operand(a), operand(b), T{1}, operand(c));
  } else if (c.columns == 1) {  // as the later Kokkos Kernels do by themselves
    subtract_by_gemv(exec, mode, a, b, c);
  } else {
    KokkosBlas::gemm(mode, "N", T{-1}, operand(a), operand(b), T{1}, operand(c));
  }
}

void prepare_blas(Exec const& exec, ExactThreads const& threads) {
  static std::mutex turn;
  static int prepared_threads = 0;
  if (on_gpu) return;
  std::scoped_lock const lock(turn);
  if (threads.count() <= prepared_threads) return;
  constexpr Index n = 128;  // smaller products may go without threads and buffers
  std::vector<double> entries(2 * n * n);
  MatrixBlock<double> const both{entries.data(), n, 2 * n, n};
  if (require_room_for_blas(threads.count()))
    subtract_by_gemm(exec, "N", both.column_range(0, n), both.column_range(0, n), both.column_range(n, n));
  prepared_threads = threads.count();
}

}  // namespace

void prepare_products(Exec const& exec) {
  prepare_blas(exec, ExactThreads(exec));
}

template <class T>
void subtract_product(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b, MatrixBlock<T> c,
                      TensorCores const* tensor_cores) {
  if (c.rows == 0 || c.columns == 0 || a.columns == 0) return;
  if constexpr (std::is_same_v<T, float>)
    if (tensor_cores != nullptr && tensor_cores->subtract_product(exec, a, b, c)) return;
  ExactThreads const threads(exec);
  prepare_blas(exec, threads);
  subtract_by_gemm(exec, "N", a, b, c);
}

template <class T>
void subtract_transposed_product(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> x, MatrixBlock<T> y) {
  if (a.rows == 0 || a.columns == 0) return;
  ExactThreads const threads(exec);
  prepare_blas(exec, threads);
  x.columns == 1 ? subtract_by_gemv(exec, "T", a, x, y) : subtract_by_gemm(exec, "T", a, x, y);
}

template void subtract_transposed_product(Exec const&, MatrixBlock<float>, MatrixBlock<float>, MatrixBlock<float>);
template void subtract_transposed_product(Exec const&, MatrixBlock<double>, MatrixBlock<double>, MatrixBlock<double>);
template void subtract_product(Exec const&, MatrixBlock<float>, MatrixBlock<float>, MatrixBlock<float>,
                               TensorCores const*);
template void subtract_product(Exec const&, MatrixBlock<double>, MatrixBlock<double>, MatrixBlock<double>,
                               TensorCores const*);

}  // namespace granary::runtime
