#include <numbers>

#include "core/fit/host/driver.hpp"
#include "tests/core/fit/fit_support.hpp"

namespace granary::test {
namespace {

std::vector<double> curve(std::string const& formula, std::vector<double> const& x) {
  return fit::Formula(formula).evaluate(x, {});
}

/// On the host and on the device.
void expect_same(std::string const& formula, std::string const& closed_form, std::vector<double> const& x,
                 double tolerance) {
  SCOPED_TRACE(formula);
  fit::Problem problem{formula, {{x, curve(closed_form, x), {}, {}}}, {}};
  EXPECT_THAT(curve(formula, x), testing::Pointwise(testing::DoubleNear(tolerance), problem.sets[0].y));
  auto const with = context();
  EXPECT_LE(std::sqrt(fit::Fitter(with, problem).statistic() / static_cast<double>(x.size())), tolerance);
}

TEST(Theory, TablesHaveTheClosedFormsAsTheirLimits) {
  auto const x = spaced(301, 0, 30);
  for (auto const device : devices()) {
    SmallDevice const small(device);
    expect_same("statGssKTLF(x, 0, 2)", "statGssKT(x, 2)", x, 1e-10);
    expect_same("dynExpKTLF(x, 0, 0.3, 0)", "statExpKT(x, 0.3)", x, 1e-10);
  }
  expect_same("statExpKTLF(x, 0.019, 50)", "statExpKT(x, 50)", x, 1e-10);
  expect_same("dynGssKTLF(x, 3, 1, 0)", "statGssKTLF(x, 3, 1)", x, 1e-10);
  expect_same("dynGssKTLF(x, 5, 0, 1)", "1", x, 1e-12);
  // Fast hops narrow a Gaussian distribution's line, but not a Lorentzian's.
  expect_same("dynGssKTLF(x, 0, 30, 1e5)", "exp(-2 * 30^2 / 1e5 * x)", x, 1e-6);
  expect_same("dynExpKTLF(x, 0, 0.3, 1e6)", "exp(-4 / 3 * 0.3 * x)", x, 1e-6);
  // Redfield's rate in a strong field, and the static function's first order in 1 / field^2.
  expect_same("dynGssKTLF(x, 100, 3, 300)", "exp(-2 * 3^2 * 300 / ((200 * pi)^2 + 300^2) * x)", x, 1e-4);
  expect_same("statGssKTLF(x, 500, 0.5)",
              "1 - 2 * (0.5 / (1000 * pi))^2 * (1 - simpleGss(x, 0.5) * cos(1000 * pi * x))", x, 1e-10);
}

TEST(Theory, NegativeTimesFollowMusrfit) {
  std::vector const x{-3.0, -0.01};
  for (char const* one :
       {"statGssKTLF(x, 1, 1)", "statExpKTLF(x, 1, 1)", "dynExpKTLF(x, 1, 1, 1)", "staticNKZF(x, 1, 1)",
        "staticNKTF(x, 9, 1, 1, 1)", "dynamicNKZF(x, 1, 1, 900)", "dynamicNKTF(x, 9, 1, 1, 1, 900)"})
    expect_same(one, "1", x, 1e-15);
  expect_same("dynGssKTLF(x, 1, 1, 1) + generExpo(x, 1, 0.5)", "0", x, 0);
  expect_same("generExpo(x, 1, 2)", "exp(-x^2)", x, 1e-15);
}

TEST(Theory, FormulasAreRightWhereTheirTermsCancel) {
  auto const x = spaced(101, 0, 10);
  expect_same("abragam(x, 0.4, 1e-12)", "simpleGss(x, 0.4)", x, 1e-11);
  expect_same("abragam(x, 0.4, 0.02)", "exp(-(0.4 / 0.02)^2 * (exp(-0.02 * x) - 1 + 0.02 * x))", x, 1e-12);
  expect_same("skewedGss(x, 20, 1, 0.7, -0.7)", "TFieldCos(x, 20, 1) * simpleGss(x, 0.7)", x, 1e-14);
  expect_same("spinGlass(x, 1, 2, 0.5) + strKT(x, 1, -1)", "4 / 3", {0}, 1e-15);
  expect_same("dawson(x)", "0.5380795069127684 * x", {-1, 0, 1}, 1e-15);
  expect_same("dawson(x^3 - 500)", "dawson(x^3 - 500)", x, 1e-14);  // the device's method against the host's
  expect_same("polynom(x, 2, 1, -3, 0.5)", "1 - 3 * (x - 2) + (x - 2)^2 / 2", x, 1e-13);
}

TEST(Theory, TablesRefuseWhatTheyCannotHold) {
  auto const refused = [](std::string const& formula) {
    fit::Problem problem{formula, {{{1, 9}, {1, 1}, {1, 1}, {}}}, {}};
    return refusal([&] { fit::run_fit(context(), problem); });
  };
  EXPECT_THAT(refused("statGssKTLF(x, x, 1)"), HasSubstr("only the first argument"));
  EXPECT_THAT(refused("statGssKTLF(x^2, 1, 1)"), HasSubstr("linear in x"));
  EXPECT_THAT(refused("dynGssKTLF(x, 1e7, 1, 1)"), HasSubstr("nan at x = 1"));
}

}  // namespace
}  // namespace granary::test
