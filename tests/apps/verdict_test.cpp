#include "apps/suite/run_summary.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

using testing::ElementsAre;

std::vector<Measurement> by_rank(std::vector<double> const& values) {
  std::vector<Measurement> rates;
  rates.reserve(values.size());
  for (double const value : values)
    rates.push_back({.name = "stream.triad", .rank = static_cast<int>(rates.size()), .value = value});
  return rates;
}

std::vector<int> slow_among(std::vector<double> const& values, std::vector<std::string> devices = {}) {
  devices.resize(values.size());
  std::vector<int> ranks;
  for (auto const& slow : app::slow_ranks(by_rank(values), devices)) ranks.push_back(slow.rank);
  return ranks;
}

TEST(Verdict, NamesOnlyThoseClearlyBelowTheirOwnKind) {
  EXPECT_THAT(slow_among({100, 70}), ElementsAre(1));
  EXPECT_THAT(slow_among({100, 80}), ElementsAre());
  EXPECT_THAT(slow_among({100, 101, 99, 88, 100, 100}), ElementsAre(3));
  EXPECT_THAT(slow_among({100, 110, 92, 85, 104, 97}), ElementsAre());
  EXPECT_THAT(slow_among({60, 60, 60, 60, 100, 100, 101, 99}), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(slow_among({100, 100, 100, 100, 100, 300}), ElementsAre());
  EXPECT_THAT(slow_among({100, 100, 30, 31}, {"H100", "H100", "T4", "T4"}), ElementsAre());
}

TEST(Verdict, NoiseAmongAThousandRanksNamesNone) {
  std::mt19937 random(1);
  for (double const noise : {0.005, 0.02, 0.05}) {
    std::vector<double> values(1000);
    for (double& value : values) value = std::normal_distribution(1.0, noise)(random);
    values[321] = 0.65;
    EXPECT_THAT(slow_among(values), ElementsAre(321));
  }
}

TEST(Verdict, AWrongResultAndADriftAreNamedWithTheirHostAndDevice) {
  io::Provenance const provenance{{}, {{{"host", "n1"}, {"uuid", "GPU-a"}}, {{"host", "n2"}, {"uuid", "GPU-b"}}}};
  std::vector<Measurement> rates;
  for (double const sagging : {100, 101, 95, 90, 80, 80})
    for (auto const& rate : by_rank({sagging, 100})) rates.push_back(rate);
  rates[5].error = 1;
  rates[5].start_time = "noon";
  EXPECT_THAT(app::verdict_of(rates, {}, provenance)["lines"].dump(),
              HasSubstr("rank 1 (n2, GPU-b) FAILED verification in stream.triad"));
  auto const report = app::burn_in_of(rates, 6, 60, provenance)["lines"].dump();
  EXPECT_THAT(report, HasSubstr("WRONG at noon: stream.triad on rank 1 (n2, GPU-b)"));
  EXPECT_THAT(report, HasSubstr("stream.triad fell by 20% on rank 0 (n1, GPU-a)"));
}

TEST(Flags, DurationsAsUsersAndSlurmWriteThem) {
  for (auto const& [text, seconds] : {std::pair{"90", 5400},
                                      {"90s", 90},
                                      {"1.5H", 5400},
                                      {"1h 30min", 5400},
                                      {"10:30", 630},
                                      {"01:30:00", 5400},
                                      {"2-12", 216000},
                                      {"1-00:01:01", 86461}})
    EXPECT_EQ(app::duration_seconds(text, 60), seconds) << text;
  for (char const* bad : {"", "0", "-5m", "m", "10x", "1:2:3:4", "1h30", "nan", "999d", "-"})
    EXPECT_THROW(app::duration_seconds(bad, 1), InputError) << bad;
}

}  // namespace
}  // namespace granary::test
