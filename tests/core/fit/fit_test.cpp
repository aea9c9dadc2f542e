#include <regex>

#include "core/fit/detail/objective.hpp"
#include "core/fit/host/driver.hpp"
#include "core/musr/host/theory.hpp"
#include "tests/core/device_support.hpp"
#include "tests/core/fit/fit_support.hpp"

namespace granary::test {

using fit::Formula;
using fit::Statistic;
using minimize::Parameter;

/// The kernel's sums against the host's evaluation of the formula, differenced.
void expect_exact_derivatives(std::string const& text, Index bins = 37, fit::detail::LaunchShape shape = {},
                              double step = 1e-6, fit::Form const& form = {}) {
  SCOPED_TRACE(text.substr(0, 200));
  Formula const formula(text, form);
  std::size_t const n = formula.parameters().size();
  auto values = random_values(static_cast<Index>(n), 1);
  std::vector<Parameter> parameters(n);
  for (std::size_t i = 0; i < n; ++i) parameters[i] = {formula.parameters()[i], values[i] = 0.7 + 0.4 * values[i]};
  auto const x = spaced(bins, 0.1, 0.9);
  auto const y = random_values(bins, 2);
  auto const sigma = spaced(bins, 1, 2);
  fit::Data data{on_device<double>(x), on_device<double>(y), on_device<double>(sigma)};
  fit::Variables variables;
  for (auto const& name : form.variables) {
    variables[name] = spaced(bins, 0.3, 0.2 * static_cast<double>(variables.size()));
    data.variables[name] = on_device<double>(variables[name]);
  }
  fit::Model const model{text, Statistic::chi2, false, form};
  auto const found = fit::detail::Objective(Exec(), {{{model}}, parameters}, {data}, shape).evaluate(values);

  auto const mu = formula.evaluate(x, values, variables);
  std::vector<std::vector<double>> slopes(n);
  for (std::size_t i = 0; i < n; ++i) {
    auto up = values;
    auto down = values;
    up[i] += step;
    down[i] -= step;
    slopes[i] = formula.evaluate(x, up, variables);
    auto const low = formula.evaluate(x, down, variables);
    for (Index k = 0; k < bins; ++k) slopes[i][k] = (slopes[i][k] - low[k]) / (2 * step) / sigma[k];
  }
  std::vector<double> pulls(bins);
  for (Index k = 0; k < bins; ++k) pulls[k] = (mu[k] - y[k]) / sigma[k];
  auto const dot = [](auto const& a, auto const& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };
  auto const size = [&](auto const& a) { return std::sqrt(dot(a, a)) + 0.01 * std::sqrt(dot(pulls, pulls)); };
  EXPECT_NEAR(found.value, dot(pulls, pulls), 1e-11 * found.value);
  for (std::size_t i = 0; i < n; ++i) {
    ASSERT_NEAR(found.gradient[i], 2 * dot(pulls, slopes[i]), 1e-6 * size(pulls) * size(slopes[i]));
    for (std::size_t j = 0; j < n; ++j)
      ASSERT_NEAR(found.curvature(i, j), 2 * dot(slopes[i], slopes[j]), 1e-6 * size(slopes[i]) * size(slopes[j]));
  }
}

TEST(FitKernel, EveryFunctionHasItsDerivative) {
  for (std::string const name :
       {"exp",  "log",   "log10", "log2", "sqrt", "sin", "cos",  "tan",  "asin",  "acos", "atan",   "sinh", "cosh",
        "tanh", "asinh", "atanh", "erf",  "erfc", "abs", "sign", "step", "floor", "j0",   "dawson", "erfcx"}) {
    expect_exact_derivatives("c * " + name + "(a * x + b / 10)");
    expect_exact_derivatives("x * " + name + "(a)");
  }
  for (char const* text : {"acosh(1 + a * x)",
                           "pow(a * x, b)",
                           "a ^ x",
                           "x ^ a",
                           "(x + a) ^ (b * x)",
                           "(a - x) ^ 3",
                           "(a * x) ^ -2",
                           "x ^ 2.5 * a",
                           "atan2(a * x, b)",
                           "atan2(a, x - b)",
                           "min(x, a) * max(b, x)",
                           "h * gauss(x, m, s)",
                           "h * lorentz(x, m, w)",
                           "normal(x, m, s) + cauchy(x, m, w)",
                           "pseudovoigt(x, m, w, f)",
                           "voigt(x, m, s, w)",
                           "voigt(30 * x, 9 * m, s / 3, w / 50) + voigt(0, m, s, w)",
                           "voigt(x, m, s / 100, w) + voigt(m, 0.5, x, w * x)",
                           "expgauss(x, m, s / 9, t) + expgauss(x, m, s, -t / 300)",
                           "erfcx(a - 3 * x) + erfcx(1000 * a * x)",
                           "gauss(x, m, s) * (x - m) * (x - m) + exp((a * x)^2) * x",
                           "gauss(x, m, s) * gauss(x, m, w) * gauss(gauss(x, m, s), 0, w)",
                           "a",
                           "x",
                           "2",
                           "a * x",
                           "a + 0 * b",
                           "a * x - a * x + b",
                           "sin(a * x) * cos(a * x)",
                           "sin(x) + a * cos(x)",
                           "a / (b * x) / (x + c)"})
    expect_exact_derivatives(text);
}

TEST(FitKernel, IntegralsHaveTheirDerivatives) {
  for (char const* text : {"integral(exp(-a * t), t, 0, x)", "h * integral(sin(a * t + x), t, b, c * x) + a",
                           "integral(exp(-(a * (x - t))^b), t, 0, x) / integral(exp(-t / c), t, 0, 1)",
                           "integral(a, t, 0, b) + integral(t, t, 0, 1)", "integral(gauss(t, m, s) * x, t, -inf, inf)",
                           "integral(t * integral(cos(a * u * t + x) + b * u, u, 0, c * t), t, 0, 1)",
                           "f(f(a)); f(p) = integral(exp(-p * t * x), t, 0, inf) / 9",
                           "integral(integral(a * u * x, u, 0, 1) * t + integral(b * u * t, u, 0, 1), t, 0, c)"})
    expect_exact_derivatives(text, 37, {}, 1e-5);
}

TEST(FitKernel, VariablesAndIntegralsOverBinsHaveTheirDerivatives) {
  std::string peaks = "b * u";
  for (int k = 0; k < 4; ++k)
    peaks += std::regex_replace(" + h# * gauss(x, m#, s#) * exp(-a# * y)", std::regex("#"), std::to_string(k));
  for (auto const& text : {peaks, std::string("u"), std::string("a * integral(cos(b * t * x * y), t, 0, u)")})
    for (fit::Form const& form :
         {fit::Form{{"u", "y"}}, {{fit::bin_width_x, "u", "y"}, 1}, {{fit::bin_width_x, fit::bin_width_y, "u", "y"}}})
      expect_exact_derivatives(text, 300, {}, 1e-6, form);
}

TEST(FitKernel, EveryTheoryFunctionHasItsDerivatives) {
  ASSERT_EQ(musr::theory_functions().size(), 29U);
  for (auto const& function : musr::theory_functions()) {
    std::string text = std::string(function.name) + "(9 * x - shift";
    for (int k = 0; k < function.arguments; ++k) text += ", p" + std::to_string(k);
    expect_exact_derivatives(text + ")");
  }
  for (char const* text :
       {"dynGssKTLF(9 * x, a, 3 * b, 40 * c)", "statGssKTLF(9 * x, a, 20 * b)",
        "dynExpKTLF(-x + 0.5, a, b, c) * dynExpKTLF(x, a, b, c) + statExpKTLF(2, a, a)", "abragam(x, a, b / 10)"})
    expect_exact_derivatives(text, 37, {}, 2e-5);  // a smaller step would magnify the tables' rounding
}

std::string random_formula(std::mt19937& random, int depth) {
  if (depth == 0) return std::vector<std::string>{"x", "x", "x", "a", "b", "c", "d", "1.5"}[random() % 8];
  // In $ each takes any real number, and gives a moderate one.
  std::string text = std::vector<std::string>{"($ + $)",
                                              "($ - $)",
                                              "($ * $)",
                                              "($ * $)",
                                              "-$",
                                              "sin($)",
                                              "cos($)",
                                              "exp(-($)^2)",
                                              "($ / (2 + sin($)))",
                                              "sqrt(1 + ($)^2)",
                                              "(2 + cos($))^tanh($)",
                                              "gauss($, $, 2)",
                                              "f($, $)"}[random() % 13];
  for (auto at = text.find('$'); at != std::string::npos; at = text.find('$'))
    text.replace(at, 1, random_formula(random, depth - 1));
  return text;
}

TEST(FitKernel, RandomFormulasCompileToTheSameValuesAndDerivatives) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 300; ++trial)
    expect_exact_derivatives(random_formula(random, 1 + trial % 5) +
                             "; f(p, q) = integral(sin(p * t + q) * gauss(t, a, 1), t, b, x)");
}

TEST(FitKernel, AnyNumberOfBinsAndParametersWorksInEveryShapeOnEveryDevice) {
  for (auto const device : devices()) {
    SmallDevice const small(device);
    std::string text = "p";
    for (int term = 1; term <= 40; ++term) {
      text += " + exp(-p" + std::to_string(term) + " * x)";
      if (term < 14 || term == 40) expect_exact_derivatives(text, 300);
    }
    for (auto const shape : fit::detail::shapes())
      for (Index const bins : {1, 33, 257, 20011}) expect_exact_derivatives("a * gauss(x, m, s)", bins, shape);
    for (int const peaks : {1, 3, 13, 30, 84})
      expect_exact_derivatives(fit::peaks_on_a_slope(peaks, 1).formula, peaks == 3 ? 200003 : 391);
  }
}

TEST(Fit, TheHessianOfManyParametersNeedsOnlyTheGradient) {
  auto problem = fit::peaks_on_a_slope(7, 5003);
  auto const run = fit::run_fit(context(), problem);
  ASSERT_TRUE(run.result.converged && run.rate.verified());
  auto const& set = problem.sets.front();
  fit::detail::Objective objective(Exec(), problem.map(), {{on_device<double>(set.x), on_device<double>(set.y)}}, {});
  auto const slow = minimize::minimize([&](auto values) { return objective.evaluate(values); }, problem.parameters);
  for (std::size_t i = 0; i < slow.errors.size(); ++i) EXPECT_NEAR(run.result.errors[i] / slow.errors[i], 1, 1e-5);
}

TEST(Fit, VariablesAndConstraintsCanBeGivenToTheLibrary) {
  // Alone, the points give a = 2 with a variance of 1 / 5.
  fit::Data const data{.x = on_device<double>(std::vector{0.0, 0.0}),
                       .y = on_device<double>(std::vector{2.0, 4.0}),
                       .sigma = on_device<double>(std::vector{1.0, 1.0}),
                       .variables = {{"u", on_device<double>(std::vector{1.0, 2.0})}}};
  auto const found = fit::fit(Exec(), "a * u", {data}, {{"a", 1}}, Statistic::chi2, {{"a", 3, 0.5}});
  EXPECT_NEAR(found.values[0], (5 * 2 + 4 * 3) / 9.0, 1e-8);
  EXPECT_NEAR(found.errors[0], 1 / 3.0, 1e-8);
  EXPECT_NEAR(found.minimum, 20 / 9.0, 1e-8);
  EXPECT_EQ(found.ndf, 2);
}

fit::Result fit_of(std::string const& formula, std::vector<double> const& x, std::vector<double> const& y,
                   std::vector<Parameter> const& parameters, Statistic statistic = Statistic::chi2) {
  return fit::fit(Exec(), formula, {{on_device<double>(x), on_device<double>(y)}}, parameters, statistic);
}

/// The root of the summed squares of a formula's relative errors on the device.
double device_error(std::string const& text, std::vector<double> const& x, double least_size = 1e-300) {
  auto const wanted = Formula(text).evaluate(x, {});
  std::vector<double> sizes(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) sizes[i] = std::max(std::abs(wanted[i]), least_size);
  fit::Model const model{'(' + text + " - wanted) / size", Statistic::chi2, false, {{"size", "wanted"}}};
  fit::Data const data{.x = on_device<double>(x),
                       .y = on_device<double>(std::vector<double>(x.size())),
                       .variables = {{"size", on_device<double>(sizes)}, {"wanted", on_device<double>(wanted)}}};
  return std::sqrt(fit::detail::Objective(Exec(), {{{model}}, {}}, {data}, {}).evaluate({}).value);
}

TEST(FitKernel, TheDevicesOwnFunctionsAreRightToTheLastDigits) {
  EXPECT_LT(device_error("exp(x)", spaced(1000, -680, 700)), 1e-14);
  EXPECT_EQ(device_error("exp(x)", {-1e300, -1e17, -800}, 1), 0);
  for (char const* wave : {"sin(x)", "cos(x)"})
    for (double const reach : {1e-9, 7.0, 1e6}) EXPECT_LT(device_error(wave, spaced(1000, -reach, reach), 1e-2), 1e-14);
  EXPECT_LT(device_error("erfcx(x)", spaced(1000, -5, 40)), 1e-12);
  EXPECT_LT(device_error("erfcx(x)", spaced(1000, 40, 1e12)), 1e-12);
  for (std::string const width : {"0", "1e-9", "0.01", "1", "8.8", "9.9", "1e5"})
    for (double const reach : {12.0, 1e4})
      EXPECT_LT(device_error("voigt(x, 0, 1, " + width + ')', spaced(1000, -reach, reach)), 2e-12) << width;
}

TEST(Fit, StraightLineHasTheTextbookErrors) {
  auto const line = fit_of("a + b * x", {-1, 0, 1, 2, -2}, {1, 3, 4, 8, -1}, {{"a", 0}, {"b", 0}});
  ASSERT_TRUE(line.converged);
  EXPECT_EQ(line.ndf, 3);
  EXPECT_NEAR(line.values[0], 3, 1e-7);
  EXPECT_NEAR(line.values[1], 2.1, 1e-7);
  EXPECT_NEAR(line.minimum, 1.9, 1e-12);
  EXPECT_NEAR(line.errors[0], std::sqrt(1.9 / 3 / 5), 1e-12);
  EXPECT_NEAR(line.errors[1], std::sqrt(1.9 / 3 / 10), 1e-12);
}

TEST(Fit, PoissonErrorsComeFromTheFullHessian) {
  // The Hessian of -2 ln L is 2 sum(y x^2 / mu^2) here, whereas its expectation is 2 sum(x^2 / mu).
  std::vector<double> const x{0, 1, 2, 3, 4};
  std::vector<double> const y{0, 9, 0, 2, 11};
  auto const found = fit_of("1 + a * x", x, y, {{"a", 1}}, Statistic::poisson);
  ASSERT_TRUE(found.converged);
  double slope = 0;
  double curvature = 0;
  double statistic = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    double const mu = 1 + found.values[0] * x[i];
    slope += x[i] * (1 - y[i] / mu);
    curvature += y[i] * x[i] * x[i] / (mu * mu);
    statistic += 2 * (mu - y[i] + (y[i] > 0 ? y[i] * std::log(y[i] / mu) : 0));
  }
  EXPECT_NEAR(slope, 0, 1e-6);
  EXPECT_NEAR(found.minimum, statistic, 1e-12);
  EXPECT_NEAR(found.errors[0] * std::sqrt(curvature), 1, 1e-6);
}

TEST(Fit, SurvivesPointsWhereADerivativeIsZeroTimesInfinity) {
  for (char const* text : {"exp(-(a * x)^b)", "sqrt(a * x) + b", "1 / (1 + exp(-200 * a * (x - 5 * b)))"}) {
    auto const x = spaced(2001, 0, 5);
    auto const found = fit_of(text, x, Formula(text).evaluate(x, std::vector{0.8, 0.6}), {{"a", 1}, {"b", 0.602}});
    EXPECT_TRUE(found.converged) << text << ": " << found.failure;
    EXPECT_THAT(found.values, testing::Pointwise(testing::DoubleNear(1e-8), std::vector{0.8, 0.6})) << text;
  }
}

TEST(Fit, EmptyTailsMayHaveAMeanOfZero) {
  auto const x = spaced(201, -100, 100);
  std::vector<double> y(201);
  y[99] = y[101] = 25;
  y[100] = 50;
  auto const found = fit_of("n * normal(x, m, s)", x, y, {{"n", 80}, {"m", 0.2}, {"s", 1}}, Statistic::poisson);
  ASSERT_TRUE(found.converged) << found.failure;
  EXPECT_NEAR(found.values[0], 100, 0.1);
  EXPECT_NEAR(found.errors[0], 10, 0.1);
}

TEST(Fit, SetsShareParametersThroughTheirMaps) {
  fit::MuonBenchmark benchmark(3000);
  auto run = fit::run_fit(context(), benchmark.problem);
  ASSERT_TRUE(run.result.converged);
  EXPECT_TRUE(run.rate.verified());
  EXPECT_EQ(run.ndf, 16 * 3000 - 36);
  EXPECT_LT(run.result.evaluations, 20);
  EXPECT_TRUE(benchmark.check(run.result).passed());

  // The Hessian that moves a name in all sets at once, against the one that moves each parameter.
  std::vector<fit::Data> sets;
  sets.reserve(benchmark.problem.sets.size());
  for (auto const& set : benchmark.problem.sets)
    sets.push_back({on_device<double>(set.x), on_device<double>(set.y), {}, set.parameters});
  fit::detail::Objective objective(Exec(), benchmark.problem.map(), sets, {});
  auto const slow =
      minimize::minimize([&](auto values) { return objective.evaluate(values); }, benchmark.problem.parameters);
  for (std::size_t i = 0; i < slow.errors.size(); ++i) EXPECT_NEAR(run.result.errors[i] / slow.errors[i], 1, 1e-4);

  EXPECT_FALSE(fit::check_statistic(benchmark.problem, run.result.values, run.result.minimum + 0.001).check.passed());
  EXPECT_FALSE(fit::check_statistic(benchmark.problem, run.result.values, std::nan("")).check.passed());
  run.result.values[0] *= 1.3;
  EXPECT_FALSE(benchmark.check(run.result).passed());
}

TEST(Fit, SetsMayDifferInTheirModelsConstantsAndNames) {
  // Both sets measure p: the first as the mean of 2 p x, by two names; the second as a Poisson mean of 3 p.
  fit::Problem problem{
      "", {{{1, 2}, {8, 16}, {1, 1}, {{"a", "p"}, {"b", "p"}}}, {{0, 1}, {11, 13}, {}, {}, {{"c", 3}}}}, {{"p", 1}}};
  problem.sets[0].model = {"a * x + b * x"};
  problem.sets[1].model = {"c * p", Statistic::poisson};
  auto const run = fit::run_fit(context(), problem);
  EXPECT_TRUE(run.rate.verified());
  EXPECT_NEAR(run.result.values[0], 4, 1e-7);
  EXPECT_NEAR(run.result.errors[0], 1 / std::sqrt(20 + 24.0 / 16), 1e-7);
}

TEST(Fit, AGaussianRateMayStartOrEndAtZero) {
  auto const x = spaced(200, 0, 5);
  for (double const lower : {0.0, -1e9})
    for (char const* data : {"simpleGss(x, 0.1)", "1 + x^2 / 500"})
      for (double const start : {0.0, 1.0}) {
        fit::Problem problem{"",
                             {{x, Formula(data).evaluate(x, {}), std::vector(200, 0.01), {}}},
                             {{"a", 0.9}, {"s", start, false, lower}}};
        problem.sets[0].model = {"a * simpleGss(x, s)"};
        auto const found = fit::run_fit(context(), problem).result;
        EXPECT_TRUE(found.converged) << found.failure;
        EXPECT_NEAR(std::abs(found.values[1]), data[0] == '1' ? 0 : 0.1, 1e-5) << data << " from " << start;
      }
}

TEST(Fit, PullsOverAThousandHistogramsHaveMeanZeroAndWidthOne) {
  constexpr int fits = 1000;
  std::string const formula = "n * exp(-x / 2.197) * (1 + a * simplExpo(x, rate) * TFieldCos(x, phase, nu)) + b";
  std::vector<Parameter> const truth{{"n", 800}, {"a", 0.25}, {"rate", 0.3}, {"phase", 20}, {"nu", 1.3}, {"b", 10}};
  auto const x = spaced(400, 0, 10);
  auto const mean = Formula(formula).evaluate(x, std::vector<double>{800, 0.25, 0.3, 20, 1.3, 10});
  std::mt19937 random(5);
  std::vector<double> sums(truth.size());
  std::vector<double> squares(truth.size());
  std::vector<double> y(x.size());
  for (int k = 0; k < fits; ++k) {
    for (std::size_t bin = 0; bin < y.size(); ++bin) y[bin] = std::poisson_distribution(mean[bin])(random);
    auto const found = fit_of(formula, x, y, truth, Statistic::poisson);
    for (std::size_t i = 0; i < truth.size(); ++i) {
      double const pull = (found.values[i] - truth[i].value) / found.errors[i];
      sums[i] += pull / fits;
      squares[i] += pull * pull / fits;
    }
  }
  for (std::size_t i = 0; i < truth.size(); ++i) {
    double const width = std::sqrt(squares[i] - sums[i] * sums[i]);
    RecordProperty(truth[i].name, std::to_string(sums[i]) + " +- " + std::to_string(width));
    EXPECT_NEAR(sums[i], 0, 3.5 / std::sqrt(fits));
    EXPECT_NEAR(width, 1, 3.5 / std::sqrt(2 * fits));
  }
}

TEST(Fit, BadRequestsAreNamed) {
  std::vector<double> const x{1, 2, 3};
  EXPECT_THAT(refusal([&] { fit_of("a * x + b", x, x, {{"a", 1}}); }), HasSubstr("b has no starting value"));
  EXPECT_THAT(refusal([&] { fit_of("a * x", x, x, {{"a", 1}, {"c", 1}}); }), HasSubstr("c is not a parameter"));
  EXPECT_THAT(refusal([&] { fit_of("a * x", x, {1}, {{"a", 1}}); }), HasSubstr("differ in length"));
  EXPECT_THAT(refusal([&] { fit_of("a * x", {1}, {1}, {{"a", 1}}); }), HasSubstr("at least 2"));
  EXPECT_THAT(fit_of("a * b * x", x, {1, 3, 2}, {{"a", 1}, {"b", 2}}).failure, HasSubstr("do not determine b"));
}

}  // namespace granary::test
