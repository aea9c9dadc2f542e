#include "core/musr/host/run_model.hpp"

#include <granary/error.hpp>

#include "core/fit/host/formula.hpp"
#include "core/musr/host/theory.hpp"
#include "tests/support.hpp"

namespace granary::test {

TEST(RunModel, EveryTheoryFunctionIsAFormulaWithAsManyArguments) {
  for (auto const& function : musr::theory_functions()) {
    auto const call = [&](int arguments) {
      std::string text = std::string(function.name) + "(x";
      for (int k = 0; k < arguments; ++k) text += ", p" + std::to_string(k);
      return fit::Formula(text + ")");
    };
    EXPECT_EQ(std::ssize(call(function.arguments).parameters()), function.arguments) << function.name;
    EXPECT_THROW(call(function.arguments - 1), InputError) << function.name;
    EXPECT_LT(function.phase, function.arguments) << function.name;
  }
}

TEST(RunModel, TheTheoryIsFoundAmongTheUsersFunctions) {
  EXPECT_EQ(musr::with_theory(
                "scale * ((par1 * (1 + par2)) * exp(-x / 2) * (1 + f(x, (par3)) + g(x, par4)) + background)", -1),
            "scale * ((par1 * (1 + par2)) * exp(-x / 2) * (1 + (-1)) + background)");
  EXPECT_EQ(musr::with_theory("_detected(f(x, par1) * g(x, par2), (par3 * (1 + par4)), 1)", 0),
            "_detected((0), (par3 * (1 + par4)), 1)");
  EXPECT_EQ(musr::with_theory("f(x, (par1 * (1 + par2)))", 0), std::nullopt);
}

}  // namespace granary::test
