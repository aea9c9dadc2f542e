// f32 matrix products on tensor cores, which are many times faster than f32 arithmetic but take 11-bit operands.
//
// An operand is split into a high and a low f16 part, and the three products of parts that matter are summed in f32 by
// one call. That keeps about 22 bits. TF32's 11 would not do: with the growth of partial pivoting, they leave nothing
// of a matrix of order 45000.
#pragma once

#include <memory>

#include "core/runtime/device/blas.hpp"

namespace granary::runtime {

class TensorCores {
 public:
  /// Room for products of up to `extent` rows and columns, with `depth` terms.
  TensorCores(Index extent, Index depth);
  ~TensorCores();
  TensorCores(TensorCores const&) = delete;
  TensorCores& operator=(TensorCores const&) = delete;

  /// The device memory that this takes; 0 in a build that cannot use tensor cores.
  static double bytes(double extent, double depth);

  /// c -= a b, for |a| up to 60 and |b| up to 8000; larger entries give NaN. Returns false, having done nothing, if
  /// there are no tensor cores or the product is too small to gain from them.
  [[nodiscard]] bool subtract_product(Exec const& exec, MatrixBlock<float> a, MatrixBlock<float> b,
                                      MatrixBlock<float> c) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace granary::runtime
