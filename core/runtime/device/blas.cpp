#include "core/runtime/device/blas.hpp"

#include <KokkosBlas2_gemv.hpp>
#include <KokkosBlas3_gemm.hpp>

#include "core/runtime/device/tensor_cores.hpp"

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

}  // namespace

template <class T>
void subtract_product(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b, MatrixBlock<T> c,
                      TensorCores const* tensor_cores) {
  if (c.rows == 0 || c.columns == 0 || a.columns == 0) return;
  if constexpr (std::is_same_v<T, float>)
    if (tensor_cores != nullptr && tensor_cores->subtract_product(exec, a, b, c)) return;
  if constexpr (requires { KokkosBlas::gemm(exec, "N", "N", T{}, operand(a), operand(b), T{}, operand(c)); }) {
    KokkosBlas::gemm(exec, "N", "N", T{-1}, operand(a), operand(b), T{1}, operand(c));
  } else if (c.columns == 1) {  // as the later Kokkos Kernels, which take the instance, do by themselves
    auto const column = [](MatrixBlock<T> block) { return Kokkos::subview(operand(block), Kokkos::ALL, 0); };
    KokkosBlas::gemv("N", T{-1}, operand(a), column(b), T{1}, column(c));
  } else {
    KokkosBlas::gemm("N", "N", T{-1}, operand(a), operand(b), T{1}, operand(c));
  }
}

template void subtract_product(Exec const&, MatrixBlock<float>, MatrixBlock<float>, MatrixBlock<float>,
                               TensorCores const*);
template void subtract_product(Exec const&, MatrixBlock<double>, MatrixBlock<double>, MatrixBlock<double>,
                               TensorCores const*);

}  // namespace granary::runtime
