#include "io/hdf5/isolated.hpp"

#include <csignal>

#include "tests/support.hpp"

namespace granary::test {
namespace {

TEST(Isolated, PassesOnValuesAndErrors) {
  auto const values = random_values(100000, 1);
  EXPECT_EQ(io::read_isolated("f", 1e8, [&] { return std::vector(values); }), values);
  EXPECT_EQ(refusal([] { io::read_isolated("f", 1e8, []() -> std::vector<double> { throw InputError("why"); }); }),
            "why");
}

TEST(Isolated, ACrashOrAHugeAllocationIsADamagedFile) {
  auto const crash = [] { return std::vector<double>(std::raise(SIGSEGV)); };
  auto const hoard = [] { return std::vector<double>(100'000'000); };
  EXPECT_THAT(refusal([&] { io::read_isolated("f", 1e8, crash); }), HasSubstr("f: the file is damaged"));
  EXPECT_THAT(refusal([&] { io::read_isolated("f", 1e8, hoard); }), HasSubstr("f: the file is damaged"));
}

}  // namespace
}  // namespace granary::test
