#include "core/fit/host/formula.hpp"

#include <numbers>

#include "core/fit/detail/program.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

using fit::Formula;

double at(std::string const& text, double x = 3) {
  return Formula(text).evaluate(std::vector{x}, {}).front();
}

std::string complaint(std::string const& text) {
  return refusal([&] { return Formula(text); });
}

TEST(Formula, FollowsTheUsualPrecedence) {
  std::pair<char const*, double> const cases[] = {{"1 + 2 * x", 7},     {"-x^2", -9},         {"2^x^2", 512},
                                                  {"2 ** -1", 0.5},     {"12 / x / 2", 2},    {"8 - x - 1", 4},
                                                  {"2 * x ** 2", 18},   {"[1 + x] * (2)", 8}, {"--x + +1", 4},
                                                  {"1.5e1 + .5", 15.5}, {"EXP[0]", 1},        {"pi", std::numbers::pi}};
  for (auto const& [text, value] : cases) EXPECT_DOUBLE_EQ(at(text), value) << text;
}

TEST(Formula, DerivedFunctionsHaveTheirValues) {
  std::pair<char const*, double> const cases[] = {{"gauss(x, 1, 2)", std::exp(-0.5)},
                                                  {"lorentz(x, 1, 2)", 0.5},
                                                  {"pseudovoigt(x, 1, 2, 0.3)", 0.5},
                                                  {"normal(x, 3, -2)", 0.19947114020071635},
                                                  {"cauchy(x, 3, 2)", 0.15915494309189535},
                                                  {"log10(1000)", 3},
                                                  {"log2(8)", 3},
                                                  {"acosh(x)", std::acosh(3)},
                                                  {"atanh(1 / x)", std::atanh(1.0 / 3)},
                                                  {"min(x, 2)", 2},
                                                  {"max(x, 2)", 3},
                                                  {"max(x, 3)", 3},
                                                  {"step(-x)", 0}};
  for (auto const& [text, value] : cases) EXPECT_NEAR(at(text), value, 1e-15) << text;
}

TEST(Formula, IntegralsHaveTheirValues) {
  std::pair<char const*, double> const cases[] = {
      {"integral(t^2, t, 0, x)", 9},         {"integral(t, t, x, 1)", -4},
      {"integral(1 / sqrt(t), t, 0, 4)", 4}, {"integral(exp(-t), t, x, inf)", std::exp(-3)},
      {"integral(exp(t), t, -inf, 0)", 1},   {"integral(cauchy(t, 1, 2), t, -inf, +Inf)", 1},
      {"integral(x, x, 0, x) + x", 7.5},     {"integral(integral(u * t, u, 0, t), t, 0, 2)", 2}};
  for (auto const& [text, value] : cases)
    EXPECT_NEAR(Formula(text, {{}, 2}).evaluate(std::vector{3.0}, {}).front(), value, 1e-6) << text;
  EXPECT_THAT(complaint("integral(t, 0, 1)"), HasSubstr("is written as integral("));
  EXPECT_THAT(complaint("integral(t, t, inf, 1)"), HasSubstr("the lower limit may be -inf"));
  EXPECT_THAT(complaint("integral(integral(integral(integral(1,a,0,1),b,0,1),c,0,1),d,0,1)"), HasSubstr("3 deep"));
}

TEST(Formula, MayBeFollowedByDefinitions) {
  EXPECT_EQ(at("TWICE(x) + one(); twice(x) = two * x; two = 2; one() = x / 3"), 7);
  EXPECT_EQ(at("gauss(x); gauss(a) = a + normal(a, a, 1 / sqrt(2 * pi))"), 4);
  EXPECT_THAT(Formula("two * f(1); f(a) = a * two * b; two = 2").parameters(), testing::ElementsAre("two", "b"));
  EXPECT_THAT(complaint("f(x); f(a) = g(a); g(a) = f(a)"), HasSubstr("f is defined by itself"));
  EXPECT_THAT(complaint("f(x); f(a) = a +"), HasSubstr("cannot read the definition of f"));
  EXPECT_THAT(complaint("f(x); f(a) = a; F(b) = b"), HasSubstr("defined twice"));
  EXPECT_THAT(complaint("gauss(x; m; s)"), HasSubstr("write commas"));
  std::string doubling = "f0(x); f18(a) = a";
  for (int k = 0; k < 18; ++k) {
    auto const next = " f" + std::to_string(k + 1) + "(a) +";
    doubling.append("; f" + std::to_string(k)).append("(a) =").append(next).append(next).append(next).append("1");
  }
  EXPECT_THAT(complaint(doubling), HasSubstr("with all calls written out"));
}

TEST(Formula, ListsParametersInOrder) {
  EXPECT_THAT(Formula("b_1 * exp(-x / tau) + e + b_1").parameters(), testing::ElementsAre("b_1", "tau", "e"));
}

TEST(Formula, MistakesAreShownWhereTheyAre) {
  EXPECT_THAT(complaint("2x"), HasSubstr("character 2: wanted an operator such as *, but found 'x'"));
  EXPECT_THAT(complaint("a * (x + 1"), HasSubstr("or ')', but found the end"));
  EXPECT_THAT(complaint("a * gaus(x)"), HasSubstr("character 5: there is no function gaus"));
  EXPECT_THAT(complaint("gauss(x, 1)"), HasSubstr("takes 3 argument(s), not 2"));
  EXPECT_THAT(complaint(""), HasSubstr("found the end"));
  EXPECT_THAT(complaint("$1"), HasSubstr("found '$'"));
  EXPECT_THAT(complaint("1e999"), HasSubstr("range"));
}

TEST(Formula, NestingAndLengthHaveLimits) {
  auto const nested = [](int depth) { return std::string(depth, '(') + 'x' + std::string(depth, ')'); };
  EXPECT_EQ(at(nested(100)), 3);
  EXPECT_THAT(complaint(nested(101)), HasSubstr("more than 100 deep"));
  EXPECT_THAT(complaint(std::string(9000, '-') + 'x'), HasSubstr("more than 100 deep"));
  EXPECT_THAT(complaint(nested(100000)), HasSubstr("the limit is 20000"));
  std::string sum = "a";
  while (sum.size() < 19980) sum += "+sin(a*x+" + std::to_string(sum.size()) + ')';
  EXPECT_GT(fit::detail::Program(Formula(sum), {0}).length(), 1000U);
}

TEST(Formula, RandomTextIsParsedOrRefused) {
  std::mt19937 random(3);
  std::vector<std::string> const pieces{"x", "a", "1", ".", "e",      "(",    ")", "[",    "]", "+", "-",        "*",
                                        "/", "^", ",", " ", "gauss(", "exp(", "$", "\xff", ";", "=", "integral("};
  int parsed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (auto length = random() % 9; length > 0; --length) text += pieces[random() % pieces.size()];
    parsed += complaint(text) == "nothing was thrown" ? 1 : 0;
  }
  EXPECT_GT(parsed, 200);
  EXPECT_LT(parsed, 5000);
}

}  // namespace
}  // namespace granary::test
