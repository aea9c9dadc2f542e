#include <granary/minimize.hpp>

#include "core/minimize/detail/cholesky.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

using minimize::Evaluation;
using Values = std::span<double const>;

Evaluation rosenbrock(Values p) {
  double const valley = p[1] - p[0] * p[0];
  return {100 * valley * valley + std::pow(1 - p[0], 2), {-400 * valley * p[0] - 2 * (1 - p[0]), 200 * valley}};
}

minimize::Symmetric lower_triangle(std::vector<std::vector<double>> const& rows) {
  minimize::Symmetric matrix(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    for (std::size_t j = 0; j <= i; ++j) matrix.add(i, j, rows[i][j]);
  return matrix;
}

/// (a - 1)^2 + (a + b - 3)^2
Evaluation bowl(Values p) {
  double const first = p[0] - 1;
  double const second = p[0] + p[1] - 3;
  return {first * first + second * second, {2 * first + 2 * second, 2 * second}, lower_triangle({{4}, {2, 2}})};
}

auto near(std::vector<double> const& values, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), values);
}

TEST(Minimize, NeedsOnlyAGradient) {
  auto const found = minimize::minimize(rosenbrock, {{"a", -1.2}, {"b", 1}});
  ASSERT_TRUE(found.converged) << found.failure;
  EXPECT_THAT(found.values, near({1, 1}, 1e-5));
  EXPECT_THAT(found.covariance, near({1, 2, 2, 4.01}, 1e-3));
}

TEST(Minimize, HoldsFixedParameters) {
  auto const found = minimize::minimize(bowl, {{"a", 0}, {"b", 0, true}});
  EXPECT_THAT(found.values, near({2, 0}, 1e-7));
  EXPECT_THAT(found.errors, near({std::sqrt(0.5), 0}, 1e-9));
  EXPECT_TRUE(minimize::minimize(bowl, {{"a", 0, true}, {"b", 0, true}}).converged);
}

TEST(Minimize, NeverLeavesTheLimits) {
  auto const guarded = [](Values p) {
    EXPECT_TRUE(p[0] >= -5 && p[0] <= 0.5) << p[0];
    return bowl(p);
  };
  for (double const start : {-5.0, 0.0, 0.5}) {
    auto const found = minimize::minimize(guarded, {{"a", start, false, -5, 0.5}, {"b", 9}});
    EXPECT_TRUE(found.converged);
    EXPECT_THAT(found.values, near({0.5, 2.5}, 1e-7));
  }
  EXPECT_THAT(minimize::minimize(bowl, {{"a", 0, false, 0, 9}, {"b", 9}}).values, near({1, 2}, 1e-7));
}

TEST(Minimize, StepsBackFromWhereTheObjectiveIsUndefined) {
  auto const found = minimize::minimize(
      [](Values p) {
        return Evaluation{p[0] - std::log(p[0]), {1 - 1 / p[0]}, lower_triangle({{1 / (p[0] * p[0])}})};
      },
      {{"a", 50}});
  EXPECT_TRUE(found.converged);
  EXPECT_NEAR(found.values[0], 1, 1e-6);
}

TEST(Minimize, LeavesASaddle) {
  // Minima at b = 1 and b = -1; there is no slope along b at the start.
  auto const wells = [](Values p) {
    return Evaluation{p[0] * p[0] + std::pow(p[1] * p[1] - 1, 2), {2 * p[0], 4 * p[1] * (p[1] * p[1] - 1)}};
  };
  auto const found = minimize::minimize(wells, {{"a", 3}, {"b", 0}});
  ASSERT_TRUE(found.converged) << found.failure;
  EXPECT_THAT((std::vector{found.values[0], std::abs(found.values[1])}), near({0, 1}, 1e-6));
  EXPECT_THAT(found.errors, near({1, 0.5}, 1e-4));
}

TEST(Minimize, HoldsAParameterAtTheZeroWhereItsObjectiveEnds) {
  auto const root = [](Values p) {
    return Evaluation{std::sqrt(p[0]) + std::pow(p[1] - 2, 2), {0.5 / std::sqrt(p[0]), 2 * (p[1] - 2)}};
  };
  auto const found = minimize::minimize(root, {{"a", 1}, {"b", 0}});
  ASSERT_TRUE(found.converged) << found.failure;
  EXPECT_THAT(found.values, near({0, 2}, 1e-6));
  EXPECT_THAT(found.errors, near({0, 1}, 1e-6));
  EXPECT_THAT(found.held_at_zero, testing::ElementsAre(0));
}

TEST(Minimize, NamesAParameterThatIsNotDetermined) {
  auto const sum = [](Values p) {
    double const rest = p[0] + p[1] - 3;
    return Evaluation{rest * rest, {2 * rest, 2 * rest}, lower_triangle({{2}, {2, 2}})};
  };
  auto const found = minimize::minimize(sum, {{"a", 0}, {"b", 1}});
  EXPECT_FALSE(found.converged);
  EXPECT_EQ(found.undetermined, 1);
}

TEST(Minimize, ProfilesFollowACurvedValleyAndStopAtLimits) {
  // Minimised over a, Rosenbrock's function is 1 near b = 4; over b, it is (1 - a)^2.
  std::vector<minimize::Parameter> parameters{{"a", -1.2}, {"b", 1, false, 0.25}};
  auto const best = minimize::minimize(rosenbrock, {{"a", 0.7}, {"b", 1}});
  auto const b = minimize::profile(rosenbrock, parameters, best, 1);
  EXPECT_NEAR(b.lower, -0.75, 1e-5);
  EXPECT_NEAR(b.upper, 3.0012, 1e-3);
  parameters[1] = {"b"};
  auto const a = minimize::profile(rosenbrock, parameters, best, 0);
  EXPECT_THAT((std::vector{a.lower, a.upper}), near({-1, 1}, 1e-3));
}

TEST(Minimize, AProfileThatNeverRisesOrFallsHasNoEnd) {
  auto const shallow = [](Values p) {
    return Evaluation{-0.5 * std::exp(-p[0] * p[0]), {p[0] * std::exp(-p[0] * p[0])}};
  };
  auto const cubic = [](Values p) { return Evaluation{p[0] * p[0] * (1 - p[0]), {p[0] * (2 - 3 * p[0])}}; };
  EXPECT_TRUE(std::isnan(minimize::profile(shallow, {{"a"}}, minimize::minimize(shallow, {{"a", 0.1}}), 0).upper));
  auto const ends = minimize::profile(cubic, {{"a"}}, minimize::minimize(cubic, {{"a", 0.1}}), 0);
  EXPECT_NEAR(ends.lower, -0.754878, 1e-4);
  EXPECT_TRUE(std::isnan(ends.upper));
}

TEST(Minimize, SparseFactorsSolveRandomPatterns) {
  std::mt19937 random(3);
  for (std::size_t n = 1; n < 60; ++n) {
    minimize::Symmetric matrix(n);
    std::vector<std::size_t> subset;
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t const j : {random() % n, random() % n, std::size_t{0}}) {
        matrix.add(i, j, -1);
        matrix.add(i, i, 1.5);
        matrix.add(j, j, 1.5);
      }
      if (i % 7 != 3) subset.push_back(i);
    }
    auto const right = random_values(static_cast<Index>(n), 1);
    auto const x = minimize::detail::Cholesky(matrix, subset, std::vector(n, 0.25)).solve(right);
    for (std::size_t const i : subset) {
      double product = 0.25 * x[i];
      for (auto const& [j, value] : matrix.row(i)) product += value * x[j];
      ASSERT_NEAR(product, right[i], 1e-13);
    }
  }
}

TEST(Minimize, SaysWhyItFailed) {
  auto const slope = [](Values p) { return Evaluation{p[0], {1}, lower_triangle({{1}})}; };
  EXPECT_THAT(minimize::minimize(slope, {{"a", 0}}, {.max_evaluations = 50}).failure,
              HasSubstr("within 50 evaluations"));
  auto const summit = [](Values p) { return Evaluation{-p[0] * p[0], {-2 * p[0]}}; };
  EXPECT_THAT(minimize::minimize(summit, {{"a", 0}}).failure, HasSubstr("no minimum"));
  auto const lying = [](Values p) { return Evaluation{p[0] * p[0], {-2 * p[0]}, lower_triangle({{2}})}; };
  EXPECT_THAT(minimize::minimize(lying, {{"a", 1}}).failure, HasSubstr("the Hessian is not positive along a"));
  auto const shifted = [](Values p) { return Evaluation{p[0] * p[0], {2 * p[0] - 5}, lower_triangle({{2}})}; };
  EXPECT_THAT(minimize::minimize(shifted, {{"a", 1}}).failure, HasSubstr("no step lowers"));
  EXPECT_THAT(refusal([] {
                minimize::minimize(bowl, {{"a", 2, false, 0, 1}, {"b", 0}});
              }),
              HasSubstr("outside its limits"));
}

}  // namespace
}  // namespace granary::test
