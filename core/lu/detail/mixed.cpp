#include "core/lu/detail/mixed.hpp"

#include <algorithm>

#include "core/runtime/device/launch.hpp"

namespace granary::lu::detail {

using namespace runtime;

namespace {

/// Columns are rounded in this many groups, each with its own sums of sizes.
constexpr Index column_groups = 64;

template <class T>
MatrixBlock<T> as_column(T* data, Index rows) {
  return {data, rows, 1, rows};
}

}  // namespace

Rounding::Rounding(Exec const& exec, Index rows)
    : exec_(exec), row_sums_(allocate<Matrix<double>>("granary::lu::row_sums", rows, column_groups)) {}

void Rounding::round(MatrixBlock<double> a, MatrixBlock<float> narrow) const {
  constexpr Index stretch = on_gpu ? 1 : 512;  // rows of an item
  Index const stretches = divide_up(a.rows, stretch);
  auto const sums = block_of(row_sums_);
  Kokkos::parallel_for(
      "granary::lu::round", Range(exec_, 0, stretches * column_groups), KOKKOS_LAMBDA(Index item) {
        Index const group = item / stretches;
        Index const first = item % stretches * stretch;
        Index const rows = smaller(Index{stretch}, a.rows - first);
        double sum[stretch] = {};
        for (Index j = group; j < a.columns; j += column_groups)
          for (Index i = 0; i < (on_gpu ? 1 : rows); ++i) {
            double const entry = a(first + i, j);
            narrow(first + i, j) = static_cast<float>(entry);
            sum[i] += ::fabs(entry);
          }
        for (Index i = 0; i < (on_gpu ? 1 : rows); ++i) sums(first + i, group) = sum[i];
      });
}

std::vector<double> Rounding::row_norms() const {
  auto const sums = block_of(row_sums_);
  Kokkos::parallel_for(
      "granary::lu::row_norms", Range(exec_, 0, sums.rows), KOKKOS_LAMBDA(Index i) {
        for (Index group = 1; group < sums.columns; ++group) {
          sums(i, 0) += sums(i, group);
          sums(i, group) = 0;
        }
      });
  std::vector<double> norms(sums.rows);
  download<double>(exec_, sums.data, norms);
  return norms;
}

MixedSolver::MixedSolver(Exec const& exec, Index n)
    : exec_(exec),
      n_(n),
      a_(allocate_square<double>(n)),
      factors_{allocate_square<float>(n), allocate<Vector<int>>("granary::lu::rows", n)},
      factorizer_(exec, n, Products::on_tensor_cores),
      inverses_(exec, n),
      rounding_(exec, n),
      wide_(allocate<Vector<double>>("granary::lu::wide", 2 * n)),
      narrow_(allocate<Vector<float>>("granary::lu::narrow", 2 * n)) {}

double MixedSolver::work_bytes(double n) {
  return 2 * TensorCores::bytes(n, widest_mixed_panel) + BlockInverses<float>::bytes(n) +
         n * (column_groups + 4) * sizeof(double);
}

void MixedSolver::factor(LaunchShape shape, Progress const& progress) {
  rounding_.round(block_of(a_), block_of(factors_.lu));
  factorizer_.factor(block_of(factors_.lu), factors_.rows.data(), shape, progress);
}

std::vector<double> MixedSolver::approximate_inverse(std::vector<double> const& v) {
  std::vector<float> values(n_);
  for (Index i = 0; i < n_; ++i) values[i] = static_cast<float>(v[rows_[i]]);
  upload<float>(exec_, values, narrow_.data());
  inverses_.solve(as_column(narrow_.data(), n_), as_column(narrow_.data() + n_, n_), /*transposed=*/false);
  download<float>(exec_, narrow_.data(), values);
  return {values.begin(), values.end()};
}

Operators MixedSolver::operators() {
  inverses_.invert(block_of(factors_.lu));
  rows_ = to_host(exec_, factors_.rows);
  auto const row_norms = rounding_.row_norms();
  double const norm = *std::max_element(row_norms.begin(), row_norms.end());

  auto const residual = [this](std::vector<double> const& b, std::vector<double> const& x) {
    upload<double>(exec_, b, wide_.data());
    upload<double>(exec_, x, wide_.data() + n_);
    subtract_product(exec_, matrix(), as_column(wide_.data() + n_, n_), as_column(wide_.data(), n_));
    std::vector<double> result(n_);
    download<double>(exec_, wide_.data(), result);
    return result;
  };
  return {residual, [this](std::vector<double> const& v) { return approximate_inverse(v); }, norm};
}

}  // namespace granary::lu::detail
