#include <granary/lu.hpp>

#include "tests/core/device_support.hpp"

namespace granary::test {
namespace {

Matrix<double> matrix_on_device(std::vector<double> const& values, Index rows, Index columns) {
  Matrix<double> matrix("granary::test::matrix", rows, columns);
  runtime::upload<double>(Exec(), values, matrix.data());
  return matrix;
}

/// The largest |b - A x| of any row, over that row's |A| |x| + |b|. It does not depend on the units of rows or columns.
double backward_error(std::vector<double> const& a, std::vector<double> const& x, std::vector<double> const& b,
                      Index n) {
  double worst = 0;
  for (Index first = 0; first < std::ssize(b); first += n)
    for (Index i = 0; i < n; ++i) {
      long double rest = b[first + i];
      long double sizes = std::abs(rest);
      for (Index j = 0; j < n; ++j) {
        long double const term = static_cast<long double>(a[i + j * n]) * x[first + j];
        rest -= term;
        sizes += std::abs(term);
      }
      runtime::note_error(worst, static_cast<double>(rest / sizes));
    }
  return worst;
}

}  // namespace

TEST(MixedFactors, RefineManySolvesToF64AndLeaveTheMatrixAlone) {
  for (Index const n : {1, 7, 65, 311}) {
    auto const a = random_values(n * n, n);
    auto const on_device = matrix_on_device(a, n, n);
    lu::MixedFactors factors(Exec(), on_device);
    for (Index const columns : {1, 3}) {
      auto const b = random_values(n * columns, columns);
      auto const solution = factors.solve(matrix_on_device(b, n, columns));
      EXPECT_TRUE(solution.refinement_iterations.has_value());
      EXPECT_LT(backward_error(a, on_host(solution.x), b, n), 1e-13) << n;
    }
    EXPECT_EQ(on_host(on_device), a);
  }
}

TEST(MixedFactors, TakeRowsInUnitsBeyondTheRangeOfF32) {
  constexpr Index n = 90;
  auto a = random_values(n * n, 1);
  auto b = random_values(n, 2);
  for (Index i = 0; i < n; ++i) {
    double const unit = std::pow(10.0, static_cast<double>(4 * i - 180));
    b[i] *= unit * 1e60;
    for (Index j = 0; j < n; ++j) a[i + j * n] *= unit;
  }
  auto const solution = lu::MixedFactors(Exec(), matrix_on_device(a, n, n)).solve(matrix_on_device(b, n, 1));
  EXPECT_TRUE(solution.refinement_iterations.has_value());
  EXPECT_LT(backward_error(a, on_host(solution.x), b, n), 1e-13);
}

TEST(MixedFactors, FallBackToF64WhereF32SeesASingularMatrix) {
  double const tiny = 0x1p-40;
  lu::MixedFactors factors(Exec(), matrix_on_device({1, 1, 1, 1 + tiny}, 2, 2));
  auto const solution = factors.solve(matrix_on_device({3, 3 + 2 * tiny}, 2, 1));
  EXPECT_FALSE(solution.refinement_iterations.has_value());
  EXPECT_EQ(on_host(solution.x), (std::vector<double>{1, 2}));
}

TEST(MixedFactors, SolveWithPartsOfLargerMatrices) {
  // The leading 2 x 2 block is diag(2, 4); the last column holds the right-hand side.
  auto const whole = matrix_on_device({2, 0, 9, 0, 4, 9, 6, 20, 9}, 3, 3);
  Kokkos::pair<Index, Index> const two(0, 2);
  Kokkos::pair<Index, Index> const last(2, 3);
  lu::MixedFactors factors(Exec(), Kokkos::subview(whole, two, two));
  EXPECT_EQ(on_host(factors.solve(Kokkos::subview(whole, two, last)).x), (std::vector<double>{3, 5}));
}

TEST(MixedFactors, RefuseWhatHasNoSolution) {
  EXPECT_THROW(lu::MixedFactors(Exec(), matrix_on_device({1, 2}, 1, 2)), InputError);
  lu::MixedFactors singular(Exec(), matrix_on_device({1, 2, 2, 4}, 2, 2));
  EXPECT_THROW(singular.solve(matrix_on_device({1, 0}, 2, 1)), InputError);
  EXPECT_THROW(singular.solve(matrix_on_device({1, 0, 0}, 3, 1)), InputError);
  EXPECT_EQ(lu::MixedFactors(Exec(), Matrix<double>()).solve(Matrix<double>()).x.size(), 0);
}

}  // namespace granary::test
