#include "apps/study/machine_names.hpp"
#include "apps/study/sizes.hpp"
#include "apps/suite/off_curve.hpp"
#include "io/musr/msr_display.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

TEST(Report, SizesAreAsPeopleSayThem) {
  EXPECT_EQ(app::count_text(7.4), "7");
  EXPECT_EQ(app::count_text(1249), "1200");
  EXPECT_EQ(app::count_text(17400), "17,000");
  EXPECT_EQ(app::count_text(998000), "1 million");
  EXPECT_EQ(app::count_text(3.44e9), "3.4 billion");
  EXPECT_EQ(app::count_text(430000, 3), "75^3");
  EXPECT_EQ(app::size_text("75x75x75"), "75^3");
  EXPECT_EQ(app::size_text("268435456"), "2^28");
  EXPECT_EQ(app::size_text("36909875"), "37 million");
  for (char const* size : {"4500", "8x8x8x16", "x", ""}) EXPECT_EQ(app::size_text(size), size);
}

TEST(Report, ShortNamesStillTellMachinesApart) {
  using Names = std::vector<std::string>;
  EXPECT_EQ(app::short_names({"AMD EPYC 9654 96-Core Processor (16 threads)", "4 × NVIDIA H100 80GB HBM3"}),
            (Names{"EPYC 9654 (16 threads)", "4 × H100"}));
  Names const alike{"NVIDIA A100 40GB", "NVIDIA A100 80GB"};
  EXPECT_EQ(app::short_names(alike), alike);
}

TEST(Sweep, FindsThePointThatFellOffItsCurve) {
  EXPECT_EQ(app::point_off_curve({6.52, 7.08, 7.26, 4.41}), 3U);
  EXPECT_EQ(app::point_off_curve({5.15, 7.69, 69.5}), 1U);
  for (auto const& sound : {std::vector{1.0}, {1.0, 2.0, 4.0}, {1.0, 3.0, 3.2}, {7.3, 7.1, 6.9}, {7.0, std::nan("")}})
    EXPECT_FALSE(app::point_off_curve(sound));
}

TEST(Report, ReadsHowAnMsrFileIsToBeShown) {
  std::string text =
      "title\n\nFITPARAMETER\n1 A 0.2 0.1 none\n2 Rate 1 0.1 none\n3 Phase 0 1 none\n4 Field 100 1 none\n"
      "5 Twice 1 1 none\n\nTHEORY\nasymmetry 1\nse map1\ntf 3 fun1\n+\nsg 5\nb 5 5\n\nFUNCTIONS\n"
      "fun1 = par4 * gamma_mu\n\nGLOBAL\nfittype 0\nfit 0 8\npacking 1\n";
  for (int run = 0; run < 4; ++run) text += "\nRUN a MUE4 PSI WKM\nnorm 1\nbackgr.fit 1\nmap 2\nforward 1\n";
  text +=
      "\nCOMMANDS\nMINIMIZE\n\nPLOT 0\nruns 1\nrange 0 2 0 500\n\nPLOT 0\nlifetimecorrection\nruns 1-3\n"
      "sub_ranges 0 1 2 3 4 5 -0.3 0.3\n\nPLOT 2\nruns 4 9\nrange 3 soon\n";
  auto const display = io::msr_display(text);
  EXPECT_EQ(display.units, (std::map<std::string, std::string>{{"Rate", "1/µs"}, {"Phase", "deg"}, {"Field", "G"}}));
  EXPECT_EQ(display.theory,
            (std::vector<std::string>{"  asymmetry(A)", "× simplExpo(map1)", "× TFieldCos(Phase, fun1)",
                                      "+ simpleGss(Twice)", "× bessel(Twice, Twice)", "fun1 = Field * gamma_mu"}));
  ASSERT_EQ(display.plots.size(), 4U);
  EXPECT_EQ(display.plots.at(0).x, std::pair(0.0, 2.0));
  EXPECT_FALSE(display.plots.at(0).y);
  EXPECT_EQ(display.plots.at(2).x, std::pair(4.0, 5.0));
  EXPECT_EQ(display.plots.at(2).y, std::pair(-0.3, 0.3));
  EXPECT_FALSE(display.plots.at(3).x);
  EXPECT_TRUE(io::msr_display("no such file").theory.empty());
}

}  // namespace
}  // namespace granary::test
