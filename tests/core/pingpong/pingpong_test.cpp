#include "core/pingpong/detail/payload.hpp"
#include "tests/core/device_support.hpp"

namespace granary::test {

TEST(Pingpong, PayloadsShowTheirSenderAndEachWrongWord) {
  pingpong::detail::OnDevice const payload(800);
  payload.fill(1, 800);
  EXPECT_EQ(payload.wrong_words(1, 800), 0);
  EXPECT_EQ(payload.wrong_words(0, 800), 100);
  payload.fill(-1, 24);
  EXPECT_EQ(payload.wrong_words(1, 800), 3);
}

}  // namespace granary::test
