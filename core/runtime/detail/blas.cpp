#include "core/runtime/detail/blas.hpp"

#include <KokkosBlas3_gemm.hpp>

namespace granary::runtime {
namespace {

// Kokkos Kernels hands a product to the vendor only if its Views name the memory space.
template <class T>
using Operand =
    Kokkos::View<T**, Kokkos::LayoutLeft, Kokkos::Device<Exec, Exec::memory_space>, Kokkos::MemoryUnmanaged>;

template <class T>
Operand<T> operand(Block<T> block) {
  return Kokkos::subview(Operand<T>(block.data, block.stride, block.columns), Kokkos::pair<Index, Index>(0, block.rows),
                         Kokkos::ALL);
}

}  // namespace

template <class T>
void subtract_product(Exec const& exec, Block<T> a, Block<T> b, Block<T> c) {
  if (c.rows == 0 || c.columns == 0 || a.columns == 0) return;
  if constexpr (requires { KokkosBlas::gemm(exec, "N", "N", T{}, operand(a), operand(b), T{}, operand(c)); }) {
    KokkosBlas::gemm(exec, "N", "N", T{-1}, operand(a), operand(b), T{1}, operand(c));
  } else {
    KokkosBlas::gemm("N", "N", T{-1}, operand(a), operand(b), T{1}, operand(c));
  }
}

template void subtract_product(Exec const&, Block<float>, Block<float>, Block<float>);
template void subtract_product(Exec const&, Block<double>, Block<double>, Block<double>);

}  // namespace granary::runtime
