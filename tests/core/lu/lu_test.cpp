#include "core/lu/detail/factorizer.hpp"
#include "core/lu/detail/generated.hpp"
#include "core/lu/detail/source.hpp"
#include "core/lu/host/driver.hpp"
#include "tests/core/device_support.hpp"

namespace granary::test {

template <class T>
class Lu : public testing::Test {
 protected:
  static Matrix<T> matrix_of(std::vector<double> const& values, Index rows, Index columns) {
    Matrix<T> matrix("granary::test::matrix", rows, columns);
    runtime::upload<T>(Exec(), std::vector<T>(values.begin(), values.end()), matrix.data());
    return matrix;
  }

  /// P A v = L U v for a random v, P is a permutation, and no multiplier exceeds 1.
  static void expect_factors(std::vector<double> const& a, lu::Factors<T> const& factors) {
    auto const n = static_cast<Index>(factors.rows.size());
    auto const entries = on_host(factors.lu);
    auto const rows = on_host(factors.rows);
    auto const v = random_values(n, 9);
    std::vector<double> av(n);
    std::vector<double> uv(n);
    std::vector<double> sorted = rows;
    double largest = 0;
    for (Index j = 0; j < n; ++j)
      for (Index i = 0; i < n; ++i) {
        av[i] += a[i + j * n] * v[j];
        if (i <= j) uv[i] += entries[i + j * n] * v[j];
        if (i > j) largest = std::max(largest, std::abs(entries[i + j * n]));
      }
    auto luv = uv;
    for (Index j = 0; j < n; ++j)
      for (Index i = j + 1; i < n; ++i) luv[i] += entries[i + j * n] * uv[j];
    std::sort(sorted.begin(), sorted.end());
    for (Index i = 0; i < n; ++i) ASSERT_EQ(sorted[i], i);
    for (Index i = 0; i < n; ++i)
      ASSERT_NEAR(luv[i], av[static_cast<Index>(rows[i])], 4 * epsilon<T> * std::pow(n, 1.5)) << n;
    EXPECT_LE(largest, 1 + 2e-9);
  }

  static lu::Run run(lu::System system) {
    if (system.b.empty()) system.b = lu::row_sums(system);
    return lu::factor_and_solve(context(), system, {system.n, runtime::precision_of<T>});
  }
};
TYPED_TEST_SUITE(Lu, Precisions);

TYPED_TEST(Lu, FactorsReproduceTheMatrix) {
  for (Index const n : {0, 1, 2, 7, 9, 33, 129, 257, 521}) {
    auto const a = random_values(n * n, n);
    this->expect_factors(a, lu::factor(Exec(), this->matrix_of(a, n, n)));
  }
}

TYPED_TEST(Lu, EveryShapeWorksOnEveryDevice) {
  using T = TypeParam;
  constexpr Index n = 1231;  // more than one team to a strip, on a CPU too
  auto const a = random_values(n * n, 1);
  for (auto const device : devices()) {
    SmallDevice const small(device);
    lu::detail::Factorizer<T> factorizer(Exec(), n);
    for (auto const shape : lu::detail::shapes()) {
      lu::Factors<T> const factors{this->matrix_of(a, n, n), Vector<int>("granary::test::rows", n)};
      factorizer.factor(runtime::block_of(factors.lu), factors.rows.data(), shape);
      this->expect_factors(a, factors);
    }
  }
}

TYPED_TEST(Lu, OneTeamTakesAStripWhoseTeamsCannotAllRun) {
  using T = TypeParam;
  constexpr Index width = 8;
  // A GPU's multiprocessor holds up to 4 of these teams, each with up to 1024 rows.
  int const teams = runtime::limits().units * (runtime::on_gpu ? 10 : 1) + 1;
  Index const rows = Index{teams} * (runtime::on_gpu ? 512 : 1024) - 5;
  auto const a = random_values(rows * width, 3);
  auto const factored_by = [&](int most_teams) {
    auto const strip = this->matrix_of(a, rows, width);
    auto const moves = runtime::allocate<Vector<lu::detail::RowMove>>("granary::test::moves", width);
    lu::detail::Strips<T> strips(Exec(), rows, most_teams);
    strips.restart();
    strips.factor(runtime::block_of(strip), moves.data());
    lu::detail::permute_rows(Exec(), runtime::block_of(strip), moves.data(), width);
    return on_host(strip);
  };
  auto const expected = factored_by(runtime::limits().units);
  auto const found = factored_by(teams);
  for (Index i = 0; i < rows * width; ++i) ASSERT_NEAR(found[i], expected[i], 100 * epsilon<T>) << i;
}

TYPED_TEST(Lu, BothInversesSolveSeveralColumnsBothWays) {
  Index const n = runtime::on_gpu ? 2111 : 301;  // more than two diagonal blocks
  auto a = random_values(n * n, 5);
  for (Index j = 0; j < n; ++j) a[(j + 1) % n + j * n] += 50;
  auto const factors = lu::factor(Exec(), this->matrix_of(a, n, n));
  auto const b = random_values(3 * n, 1);
  for (auto const& inverse : {lu::detail::inverse_of(Exec(), factors), lu::detail::quick_inverse_of(Exec(), factors)})
    for (bool const transposed : {false, true}) {
      auto x = b;
      (transposed ? inverse.apply_transposed : inverse.apply)(x);
      for (Index at = 0; at < 3 * n; ++at) {
        Index const i = at % n;
        double product = 0;
        for (Index j = 0; j < n; ++j) product += a[transposed ? j + i * n : i + j * n] * x[at - i + j];
        ASSERT_NEAR(product, b[at], 1000 * epsilon<TypeParam>) << at;
      }
    }
}

TYPED_TEST(Lu, TheInverseAppliesTransposedAndItsNormIsEstimated) {
  for (Index const n : {1, 5, 33, 101}) {
    auto a = random_values(n * n, n);
    for (Index j = 0; j < n; ++j) a[(j + 1) % n + j * n] += 5;  // well conditioned, and in need of pivoting
    auto const inverse = lu::detail::inverse_of(Exec(), lu::factor(Exec(), this->matrix_of(a, n, n)));
    auto const b = random_values(n, 1);
    auto x = b;
    inverse.apply_transposed(x);
    for (Index j = 0; j < n; ++j)
      ASSERT_NEAR(std::inner_product(x.begin(), x.end(), &a[j * n], 0.0), b[j], 1000 * epsilon<TypeParam>) << n;

    double norm = 0;
    for (Index j = 0; j < n; ++j) {
      std::vector<double> column(n);
      column[j] = 1;
      inverse.apply(column);
      norm = std::max(norm, std::accumulate(column.begin(), column.end(), 0.0,
                                            [](double sum, double value) { return sum + std::abs(value); }));
    }
    lu::detail::Weights const ones(n, 1);
    auto const estimate = static_cast<double>(lu::detail::estimate_norm(ones, inverse, ones));
    EXPECT_LT(estimate, 1.001 * norm) << n;
    EXPECT_GT(estimate, norm / 3) << n;
  }
}

TYPED_TEST(Lu, SolvesSeveralRightHandSides) {
  using T = TypeParam;
  for (Index const columns : {1, 3, 300}) {
    lu::System const system{101, random_values(Index{101} * 101, 1), random_values(101 * columns, 2)};
    auto const factors = lu::factor(Exec(), this->matrix_of(system.a, 101, 101));
    auto x = on_host(lu::solve(Exec(), factors, this->matrix_of(system.b, 101, columns)));
    EXPECT_LT(lu::scaled_residual(system, x, runtime::precision_of<T>), 1);
    x.back() += 1;
    EXPECT_GT(lu::scaled_residual(system, x, runtime::precision_of<T>), lu::residual_limit);
    x.back() = std::nan("");
    EXPECT_FALSE(lu::scaled_residual(system, x, runtime::precision_of<T>) <= lu::residual_limit);
  }
}

TYPED_TEST(Lu, DeterminantOfAShiftHasItsSign) {
  for (Index const n : {2, 3, 40, 301}) {
    std::vector<double> a(n * n);
    for (Index j = 0; j < n; ++j) a[(j + 1) % n + j * n] = 1000;
    auto const found = lu::determinant(Exec(), lu::factor(Exec(), this->matrix_of(a, n, n)));
    EXPECT_EQ(found.sign, n % 2 == 0 ? -1 : 1);
    EXPECT_NEAR(found.log10_abs, 3 * static_cast<double>(n), 1e-10);
  }
}

TYPED_TEST(Lu, RankDeficientMatricesAreSingular) {
  EXPECT_TRUE(this->run({1, {0}}).singular);
  EXPECT_TRUE(this->run({70, std::vector<double>(4900)}).singular);
  EXPECT_TRUE(this->run({3, {1, 4, 7, 2, 5, 8, 3, 6, 9}}).singular);
  for (unsigned seed = 0; seed < 40; ++seed) {
    Index const n = 3 + 5 * seed;
    auto a = random_values(n * n, seed);
    for (Index i = 0; i < n; ++i) a[i + (n - 1) * n] = 3 * a[i] - a[i + n];
    auto const found = this->run({n, a});
    EXPECT_TRUE(found.singular) << n;
    EXPECT_FALSE(found.rates.front().verified());
  }
}

TYPED_TEST(Lu, ScalingNeitherMakesAMatrixSingularNorCostsDigits) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    constexpr Index n = 30;
    lu::System system{n, random_values(n * n, seed), random_values(n, 1)};
    auto const plain = this->run(system);
    auto const powers = random_values(2 * n, seed + 100);
    for (Index i = 0; i < n * n; ++i) system.a[i] *= std::pow(10, 200 * powers[i % n] + 50 * powers[n + i / n]);
    for (Index i = 0; i < n; ++i) system.b[i] *= std::pow(10, 200 * powers[i]);
    auto const scaled = this->run(system);
    ASSERT_FALSE(scaled.singular);
    EXPECT_TRUE(scaled.rates.front().verified());
    EXPECT_EQ(scaled.sign, plain.sign);
    double const taken = 200 * std::accumulate(&powers[0], &powers[n], 0.0) +
                         50 * std::accumulate(powers.begin() + n, powers.end(), 0.0);
    EXPECT_NEAR(scaled.log10_abs_det - taken, plain.log10_abs_det, 1e4 * epsilon<TypeParam>);
  }
}

TYPED_TEST(Lu, GeneratedProblemsVerify) {
  for (Index const n : {1, 2, 65, 512})
    for (auto const condition : {std::optional<double>(), std::optional(1e3)}) {
      auto const run = lu::factor_and_solve(context(2), std::nullopt, {n, runtime::precision_of<TypeParam>, condition});
      EXPECT_TRUE(run.rates.front().verified()) << n;
      auto wrong = run.x;
      wrong.back() += 1e3;
      EXPECT_GT(
          lu::detail::Generated(Exec(), n, condition).scaled_residual(Exec(), wrong, runtime::precision_of<TypeParam>),
          lu::residual_limit);
    }
}

TEST(LuMixed, ReachesTheResidualOfF64) {
  for (Index const n : {1, 2, 65, 1500})
    for (auto const condition : {std::optional<double>(), std::optional(1e4)}) {
      auto const plain = lu::factor_and_solve(context(), std::nullopt, {n, runtime::Precision::f64, condition});
      auto const mixed = lu::factor_and_solve(context(2), std::nullopt, {n, runtime::Precision::f64, condition, true});
      ASSERT_TRUE(mixed.refinement_iterations) << n;
      EXPECT_LT(*mixed.refinement_iterations, 15);
      EXPECT_LT(mixed.scaled_residual, 2 * std::sqrt(std::max<Index>(n, 16)) / static_cast<double>(n));
      EXPECT_EQ(mixed.sign, plain.sign);
      EXPECT_NEAR(mixed.x.back(), plain.x.back(), 1e-7 * (1 + std::abs(plain.x.back())));
    }
}

TEST(LuMixed, WorksOnEveryDevice) {
  for (auto const device : devices()) {
    SmallDevice const small(device);
    auto const run = lu::factor_and_solve(context(), std::nullopt, {700, runtime::Precision::f64, std::nullopt, true});
    EXPECT_TRUE(run.refinement_iterations);
    EXPECT_TRUE(run.rates.front().verified());
  }
}

TEST(LuMixed, NeedsHalfAsMuchMemoryAgain) {
  auto t4 = context();
  t4.budget = t4_memory;
  EXPECT_NO_THROW(lu::require_memory(t4, {40'000, runtime::Precision::f64}, 0));
  EXPECT_THROW(lu::require_memory(t4, {40'000, runtime::Precision::f64, std::nullopt, true}, 0), runtime::TooLarge);
  EXPECT_NO_THROW(lu::require_memory(t4, {32'000, runtime::Precision::f64, std::nullopt, true}, 0));
}

TEST(LuMixed, SaysWhenItFallsBackToF64) {
  constexpr Index n = 10;
  lu::System hilbert{n, std::vector<double>(n * n), random_values(2 * n, 1)};
  for (Index j = 0; j < n; ++j)
    for (Index i = 0; i < n; ++i) hilbert.a[i + j * n] = 1 / static_cast<double>(i + j + 1);
  auto with = context();
  std::string warning;
  with.warn = [&](std::string const& text) { warning = text; };
  auto const run = lu::factor_and_solve(with, hilbert, {n, runtime::Precision::f64, std::nullopt, true});
  EXPECT_THAT(warning, HasSubstr("solved in f64"));
  EXPECT_FALSE(run.refinement_iterations);
  EXPECT_TRUE(run.rates.front().verified());
  EXPECT_NEAR(run.log10_abs_det, -52.6647, 1e-3);
  lu::System const singular{3, {1, 4, 7, 2, 5, 8, 3, 6, 9}, {6, 15, 24}};
  EXPECT_TRUE(lu::factor_and_solve(with, singular, {3, runtime::Precision::f64, std::nullopt, true}).singular);
}

TEST(LuInput, RunningOutOfMemoryIsAResourceError) {
  Matrix<double> const a("granary::test::a", 1, 1);
  auto const factors = lu::factor(Exec(), a);
  EXPECT_THROW(lu::solve<double>(Exec(), factors, Matrix<double>(a.data(), 1, Index{1} << 55)), ResourceError);
}

TEST(LuInput, ShapesThatDoNotFitAreRefused) {
  EXPECT_THAT(refusal([] { lu::factor(Exec(), Matrix<double>("granary::test::a", 2, 3)); }), HasSubstr("2 x 3"));
  auto const factors = lu::factor(Exec(), Matrix<double>("granary::test::a", 2, 2));
  EXPECT_EQ(lu::determinant(Exec(), factors).sign, 0);
  EXPECT_THROW(lu::solve<double>(Exec(), factors, Matrix<double>("granary::test::b", 3, 1)), InputError);
}

}  // namespace granary::test
