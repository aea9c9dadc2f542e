#include <granary/minimize.hpp>

#include "tests/support.hpp"

namespace granary::test {
namespace {

using minimize::Evaluation;
using Values = std::span<double const>;

Evaluation rosenbrock(Values p) {
  double const valley = p[1] - p[0] * p[0];
  return {100 * valley * valley + std::pow(1 - p[0], 2), {-400 * valley * p[0] - 2 * (1 - p[0]), 200 * valley}};
}

/// (a - 1)^2 + (a + b - 3)^2
Evaluation bowl(Values p) {
  double const first = p[0] - 1, second = p[0] + p[1] - 3;
  return {first * first + second * second, {2 * first + 2 * second, 2 * second}, {4, 2, 2, 2}};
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
        return Evaluation{p[0] - std::log(p[0]), {1 - 1 / p[0]}, {1 / (p[0] * p[0])}};
      },
      {{"a", 50}});
  EXPECT_TRUE(found.converged);
  EXPECT_NEAR(found.values[0], 1, 1e-6);
}

TEST(Minimize, SaysWhyItFailed) {
  auto const slope = [](Values p) { return Evaluation{p[0], {1}, {1}}; };
  EXPECT_THAT(minimize::minimize(slope, {{"a", 0}}, {.max_evaluations = 50}).failure,
              HasSubstr("within 50 evaluations"));
  auto const summit = [](Values p) { return Evaluation{-p[0] * p[0], {-2 * p[0]}}; };
  EXPECT_THAT(minimize::minimize(summit, {{"a", 0}}).failure, HasSubstr("no minimum"));
  auto const lying = [](Values p) { return Evaluation{p[0] * p[0], {-2 * p[0]}, {2}}; };
  EXPECT_THAT(minimize::minimize(lying, {{"a", 1}}).failure, HasSubstr("no step lowers"));
  EXPECT_THAT(refusal([] {
                minimize::minimize(bowl, {{"a", 2, false, 0, 1}, {"b", 0}});
              }),
              HasSubstr("outside its limits"));
}

}  // namespace
}  // namespace granary::test
