#pragma once

#include <deque>

#include "core/lu/detail/factorizer.hpp"

namespace granary::lu::detail {

/// The inverses of the diagonal blocks of L and of U. With them a solve is a few large products, where substitution is
/// hundreds of launches that wait for each other. It rounds worse if a block is ill-conditioned, so refine its result.
template <class T>
class BlockInverses {
 public:
  static constexpr Index block = runtime::on_gpu ? 1024 : 64;

  BlockInverses(Exec const& exec, Index n);
  static double bytes(double n) { return 2 * block * n * sizeof(T); }

  /// The factors must stay as they are while it is used.
  void invert(MatrixBlock<T> factors);
  /// b becomes (L U)^-1 b, or (L U)^-T b. `room` has the same shape. Both are contiguous.
  void solve(MatrixBlock<T> b, MatrixBlock<T> room, bool transposed) const;

 private:
  /// With one triangle. It adds to `solved`, and spoils `b`.
  void sweep(MatrixBlock<T> b, MatrixBlock<T> solved, bool is_upper, bool transposed) const;

  Exec exec_;
  MatrixBlock<T> factors_;
  Matrix<T> lower_, upper_;                    ///< minus the inverses, side by side
  std::deque<runtime::SideInstance> helpers_;  ///< one block's inversion is too small to fill a GPU
};

}  // namespace granary::lu::detail
