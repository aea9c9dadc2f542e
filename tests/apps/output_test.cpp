#include "apps/text/results_text.hpp"

#include "apps/cli/shell.hpp"
#include "apps/study/gate.hpp"
#include "apps/text/table.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

Measurement rate(std::string const& name, double value, std::string const& size = "8",
                 std::vector<double> seconds = {1}) {
  return {
      .name = name, .unit = "GB/s", .size = size, .precision = "f64", .seconds = std::move(seconds), .value = value};
}

TEST(Output, ColumnsStayApartAtAnyRate) {
  auto const text = app::results_text({{rate("a", 12345678.9), rate("stream.triad", 0.01234)}, "{}", {}});
  EXPECT_THAT(text, HasSubstr("\na             12345679  GB/s"));
  EXPECT_THAT(text, HasSubstr("\nstream.triad   0.01234  GB/s"));
}

TEST(Output, TextStaysText) {
  EXPECT_EQ(app::csv_line({"=1+1", "-2.5", "a,\"b\"", "@x"}), "'=1+1,-2.5,\"a,\"\"b\"\"\",'@x\n");
  EXPECT_EQ(app::table_text({{"a\033[2Jb"}}, "l"), "a [2Jb\n");
  EXPECT_EQ("granary " + app::shell_line({"fit", "a*x", "it's", ""}), R"(granary fit 'a*x' $'it\'s' '')");
}

TEST(Comparison, PairsLikeWithLikeAndSaysWhatDiffers) {
  auto const rows = app::line_up({{{rate("a", 10), rate("a", 20, "9"), rate("b", 1), rate("c", 1)}},
                                  {{rate("a", 60, "9"), rate("a", 5), rate("b", 4, "16"), rate("d", 1)}}});
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_EQ(rows[0].speedup(1), 0.5);
  EXPECT_EQ(rows[1].speedup(1), 3);
  EXPECT_EQ(rows[1].difference(1), "");
  EXPECT_EQ(rows[2].difference(1), "size 16, not 8");
  EXPECT_FALSE(rows[3].figures[1]);
  EXPECT_FALSE(rows[4].figures[0]);
}

TEST(Comparison, NoiseExcusesADropAndFailureHasNoSpeed) {
  auto failed = rate("c", 100);
  failed.error = 1;
  app::Study const study({"base", "other"}, {{{rate("a", 10), rate("b", 10), rate("c", 10)}},
                                             {{rate("a", 8, "8", {0.8, 1, 1}), rate("b", 8), failed}}});
  auto const& rows = study.rows;
  EXPECT_DOUBLE_EQ(rows[0].figures[1]->spread, 0.2);
  auto const gate = app::apply_gate(study, 0.95);
  ASSERT_EQ(gate.failures.size(), 2U);
  EXPECT_EQ(gate.failures[0].row->name, "b");
  EXPECT_EQ(gate.failures[1].kind, app::GateFailure::Kind::unverified);
  EXPECT_TRUE(std::isnan(rows[2].speedup(1)));
}

}  // namespace
}  // namespace granary::test
