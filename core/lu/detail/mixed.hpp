#pragma once

#include "core/lu/detail/block_inverses.hpp"
#include "core/lu/detail/refinement.hpp"

namespace granary::lu::detail {

/// Rounds a matrix to f32, and measures it in the same pass.
class Rounding {
 public:
  Rounding(Exec const& exec, Index rows);

  void round(MatrixBlock<double> a, MatrixBlock<float> narrow) const;
  /// The sum of the sizes in each row of the matrix that was last rounded. Waits for the device.
  [[nodiscard]] std::vector<double> row_norms() const;

 private:
  Exec exec_;
  Matrix<double> row_sums_;
};

/// Keeps a matrix in f64 and its factors in f32. The entries must be scaled to about 1.
class MixedSolver {
 public:
  MixedSolver(Exec const& exec, Index n);

  /// Beyond the two matrices.
  static double work_bytes(double n);

  [[nodiscard]] MatrixBlock<double> matrix() const { return runtime::block_of(a_); }
  [[nodiscard]] Factors<float> const& factors() const { return factors_; }
  [[nodiscard]] Factorizer<float>& factorizer() { return factorizer_; }

  /// Rounds the matrix and factors it.
  void factor(LaunchShape shape, runtime::Progress const& progress);
  /// Prepares for many solves, after `factor`.
  Operators operators();

 private:
  std::vector<double> approximate_inverse(std::vector<double> const& v);

  Exec exec_;
  Index n_;
  Matrix<double> a_;
  Factors<float> factors_;
  Factorizer<float> factorizer_;
  BlockInverses<float> inverses_;
  Rounding rounding_;
  Vector<double> wide_;   ///< two vectors
  Vector<float> narrow_;  ///< likewise
  std::vector<int> rows_;
};

}  // namespace granary::lu::detail
