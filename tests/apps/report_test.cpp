#include <random>

#include "apps/report/axis.hpp"
#include "apps/study/tables.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

TEST(Report, TicksAreDistinctAndSayWhereTheyStand) {
  std::mt19937 random(7);
  auto const power = [&](double low, double high) {
    return std::pow(10, std::uniform_real_distribution(low, high)(random));
  };
  for (int trial = 0; trial < 2000; ++trial) {
    bool const logarithmic = trial % 2 == 0;
    double const low = power(-12, 14) * (trial % 4 == 1 ? -1 : 1);
    app::report::Scale scale({"", logarithmic});
    scale.include(low);
    scale.include(trial % 50 < 2 ? low : low + std::abs(low) * power(-10, 10));
    scale.lay(0, 500);
    auto const ticks = scale.ticks(5);
    ASSERT_TRUE(ticks.size() >= 2 && ticks.size() <= 11) << trial;
    for (std::size_t k = 0; k < ticks.size(); ++k) {
      auto const& text = ticks[k].text;
      double const read = std::stod(text) * (text.ends_with('k')   ? 1e3
                                             : text.ends_with('M') ? 1e6
                                             : text.ends_with('G') ? 1e9
                                                                   : 1);
      ASSERT_NEAR(scale.place(read), scale.place(ticks[k].value), 0.1) << text;
      ASSERT_TRUE(k == 0 || scale.place(ticks[k].value) > scale.place(ticks[k - 1].value) + 25)
          << trial << ": " << text;
    }
  }
}

TEST(Report, CountsHaveTwoDigits) {
  EXPECT_EQ(app::count_text(7.4), "7");
  EXPECT_EQ(app::count_text(1249), "1200");
  EXPECT_EQ(app::count_text(998000), "1 million");
  EXPECT_EQ(app::count_text(3.44e9), "3.4 billion");
}

}  // namespace
}  // namespace granary::test
