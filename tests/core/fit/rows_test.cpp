#include "core/fit/host/rows.hpp"

#include "core/fit/host/driver.hpp"
#include "tests/core/fit/fit_support.hpp"

namespace granary::test {
namespace {

using fit::RowStatus;

void expect_same_as_single_fits(fit::RowProblem const& problem, char const* shape) {
  auto const found = fit::fit_rows(context(), problem);
  EXPECT_TRUE(found.rate.verified());
  EXPECT_EQ(found.rate.shape, shape);
  std::size_t const n = problem.parameters.size();
  for (Index const row : {Index{0}, problem.fits() - 1}) {
    auto one_row = problem.row(row);
    auto const single = fit::run_fit(context(100), one_row).result;
    ASSERT_EQ(found.status[row], RowStatus::converged);
    EXPECT_NEAR(found.statistic[row] / single.minimum, 1, 1e-8);
    for (std::size_t i = 0; i < n; ++i) {
      EXPECT_NEAR(found.values[row * n + i], single.values[i], 1e-3 * single.errors[i]);
      EXPECT_NEAR(found.errors[row * n + i], single.errors[i], 1e-3 * single.errors[i]);
    }
  }
}

TEST(Rows, EachIsFittedAsItWouldBeAlone) {
  auto problem = fit::PeakBenchmark(131).problem;
  for (auto const device : devices()) {
    SmallDevice const small(device);
    expect_same_as_single_fits(problem, "at_once");
  }
  problem.parameters[1].fixed = true;
  problem.parameters[3].lower = 35;
  for (Index row = 0; row < problem.fits(); ++row) problem.starts[4 * row + 3] = 40;
  expect_same_as_single_fits(problem, "at_once");
}

TEST(Rows, LeastSquaresWorkForAnyNumberOfBins) {
  for (Index const bins : {3, 37, 5003})
    for (bool const weighted : {false, true}) {
      fit::RowProblem const problem{"a + b * x",
                                    fit::Statistic::chi2,
                                    spaced(bins, 0, 1),
                                    random_values(bins, 1),
                                    spaced(weighted ? bins : 0, 1, 2),
                                    {{"a"}, {"b"}},
                                    {1, 1}};
      bool const idle_threads = bins > 4096 && (runtime::build().gpu || runtime::limits().units > 1);
      expect_same_as_single_fits(problem, idle_threads ? "in_turn" : "at_once");
    }
}

TEST(Rows, TabulatedFunctionsAreFittedInTurn) {
  fit::RowProblem problem{
      "dynGssKTLF(x, 0.1, width, 0.5)", fit::Statistic::chi2, spaced(40, 0, 8), {}, {}, {{"width"}}, {1, 1}};
  for (double const width : {0.5, 0.8})
    for (double const y : fit::Formula(problem.formula).evaluate(problem.x, std::vector{width}))
      problem.y.push_back(y + 0.01);
  expect_same_as_single_fits(problem, "in_turn");
}

TEST(Rows, PullsHaveMeanZeroAndWidthOne) {
  constexpr int fits = 4000;
  fit::PeakBenchmark const benchmark(fits);
  auto found = fit::fit_rows(context(), benchmark.problem);
  ASSERT_THAT(found.status, testing::Each(RowStatus::converged));
  for (int i = 0; i < 4; ++i) {
    double mean = 0;
    double square = 0;
    for (int k = i; k < 4 * fits; k += 4) {
      double const pull = (found.values[k] - benchmark.truth[k]) / found.errors[k];
      mean += pull / fits;
      square += pull * pull / fits;
    }
    EXPECT_NEAR(mean, 0, 4 / std::sqrt(fits));
    EXPECT_NEAR(std::sqrt(square - mean * mean), 1, 4 / std::sqrt(2 * fits));
  }
}

TEST(Rows, VerifierRejectsAWrongStatisticAndAPointBesideTheMinimum) {
  fit::PeakBenchmark const benchmark(3);
  auto found = fit::fit_rows(context(), benchmark.problem);
  found.statistic[0] += 1e-3;
  EXPECT_FALSE(fit::check_rows(benchmark.problem, found).passed());
  found.values[1] += 0.2 * found.errors[1];
  found.statistic[0] = fit::check_statistic(benchmark.problem.row(0), std::span(found.values).first(4), 0).statistic;
  EXPECT_FALSE(fit::check_rows(benchmark.problem, found).passed());
}

TEST(Rows, AStartWithoutAValueIsItsRowsStatus) {
  fit::PeakBenchmark benchmark(2);
  benchmark.problem.starts[3] = -5;
  EXPECT_THAT(fit::fit_rows(context(), benchmark.problem).status,
              testing::ElementsAre(RowStatus::undefined_at_start, RowStatus::converged));
}

}  // namespace
}  // namespace granary::test
