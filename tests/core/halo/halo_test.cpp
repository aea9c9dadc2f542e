#include "core/halo/host/decomposition.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

using halo::Decomposition;

TEST(Decomposition, BlocksTileTheGridAndLinksFillEachHalo) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 300; ++trial) {
    auto const draw = [&](unsigned most) { return static_cast<int>(1 + random() % most); };
    int const ranks = draw(30);
    Decomposition const parts({draw(40), draw(12), draw(12)}, ranks);
    Index const depth = std::min<Index>(draw(4), parts.deepest_halo());
    Index cells = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      auto const block = parts.block(rank);
      cells += block.cells();
      for (int other = 0; other < rank; ++other) ASSERT_TRUE(halo::intersection(block, parts.block(other)).empty());
      Index received = 0;
      for (auto const& link : parts.links(rank, depth)) {
        received += link.receive.cells();
        ASSERT_EQ(link.send.cells(), link.receive.cells());
      }
      ASSERT_EQ(block.cells() + received, parts.padded(rank, depth).cells());
      auto const core = halo::intersection(parts.core(rank, depth), block);
      Index covered = core.cells();
      for (auto const& box : halo::shell(block, core)) covered += box.cells();
      ASSERT_EQ(covered, block.cells());
    }
    ASSERT_EQ(cells, parts.whole().cells());
  }
}

TEST(Decomposition, KeepsRowsWholeAndLeavesSpareRanksIdle) {
  EXPECT_EQ(Decomposition({1000, 1, 1000}, 4).parts(), (halo::Point{1, 1, 4}));
  EXPECT_EQ(Decomposition({100000, 1, 10}, 4).parts(), (halo::Point{4, 1, 1}));
  EXPECT_TRUE(Decomposition({3, 1, 3}, 5).block(4).empty());
}

TEST(Decomposition, RefusesAGeometryThatDoesNotFit) {
  EXPECT_THAT(refusal([] { return Decomposition({9, 9, 9}, 4, halo::Point{2, 3, 1}); }), HasSubstr("6 ranks, but 4"));
  EXPECT_THAT(refusal([] { return Decomposition({3, 9, 9}, 4, halo::Point{4, 1, 1}); }), HasSubstr("axis of 3 points"));
}

}  // namespace
}  // namespace granary::test
