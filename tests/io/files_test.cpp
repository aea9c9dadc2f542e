#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <granary/io.hpp>

#include "io/results/output_file.hpp"
#include "io/results/tuning_cache.hpp"
#include "io/text/text.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

using testing::ElementsAre;

std::vector<double> matrix(std::string const& rest) {
  return io::read_matrix_market(TemporaryFolder().with("%%MatrixMarket matrix " + rest)).entries;
}

std::string complaint(std::string const& rest) {
  return refusal([&] { matrix(rest); });
}

TEST(MatrixMarket, ReadsEveryLayoutAndSymmetry) {
  EXPECT_THAT(matrix("coordinate real general\n% note\n2 2 3\n2 1 3\n1 2 .5\n1 2 1\n"), ElementsAre(0, 3, 1.5, 0));
  EXPECT_THAT(matrix("coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n"), ElementsAre(1, 1, 1, 0));
  EXPECT_THAT(matrix("coordinate integer skew-symmetric\n2 2 1\n2 1 7\n"), ElementsAre(0, 7, -7, 0));
  EXPECT_THAT(matrix("array real general\n2 2\n1\n2\n3\n4\n"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(matrix("array real symmetric\n2 2\n1\n2\n3\n"), ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(matrix("array real skew-symmetric\n3 3\n1\n2\n3\n"), ElementsAre(0, 1, 2, -1, 0, 3, -2, -3, 0));
  EXPECT_THAT(matrix("Coordinate REAL Symmetric\r\n\r\n 2\t2 1\r\n1 2 1.5D+1\r\n\r\n"), ElementsAre(0, 15, 15, 0));
}

TEST(MatrixMarket, RefusesByName) {
  EXPECT_THAT(complaint("coordinate complex general\n1 1 1\n1 1 1 0\n"), HasSubstr("is complex"));
  EXPECT_THAT(complaint("coordinate real general\n3 2 0\n"), HasSubstr("square matrix, but this one is 3 x 2"));
  EXPECT_THAT(complaint("coordinate real general\n2 2 2\n1 1 1\n"), HasSubstr("truncated"));
  EXPECT_THAT(complaint("coordinate real general\n2 2 1\n1 1 1\n2 2 1\n"), HasSubstr("line 4: there are more entries"));
  EXPECT_THAT(complaint("coordinate real general\n2 2 1\n0 1 1\n"), HasSubstr("count from 1 to 2"));
  EXPECT_THAT(complaint("coordinate real general\n2 2 1\n1 1 nan\n"), HasSubstr("line 3: found 'nan'"));
  EXPECT_THAT(complaint("coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n"), HasSubstr("both sides"));
  EXPECT_THROW(matrix("coordinate real general\n4294967296 4294967296 0\n"), runtime::TooLarge);
}

TEST(OutputFile, ReplacesOnlyOnCommitAndLeavesNothingBehind) {
  TemporaryFolder const folder;
  auto const path = folder.with("old");
  std::filesystem::create_symlink(path, folder.path("link"));
  for (bool const commit : {false, true}) {
    io::OutputFile output(folder.path("link"));
    std::ofstream(output.path()) << "new";
    if (commit) output.commit();
    EXPECT_EQ(io::read_text(path), commit ? "new" : "old");
  }
  EXPECT_TRUE(std::filesystem::is_symlink(folder.path("link")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path("")), {}), 2);
}

TEST(OutputFile, RefusesWhatItMustNotReplace) {
  TemporaryFolder const folder;
  std::filesystem::permissions(folder.with("old"), std::filesystem::perms::owner_read);
  for (auto const& path : {folder.path(""), folder.path("absent/out.h5"), folder.path("input.txt")})
    EXPECT_THROW(io::OutputFile::require_writable(path), ResourceError) << path;
}

/// Has a child process begin a file and get the signal. Returns when it and all that it started have ended.
void interrupt_writing(std::string const& path, int signal, bool watched = false) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  pid_t const child = fork();
  if (child == 0) {
    std::signal(signal, SIG_DFL);
    io::OutputFile output(path);
    if (watched) output.remove_even_if_killed();
    std::raise(signal);
    _exit(0);
  }
  close(ends[1]);
  char nothing = 0;
  EXPECT_EQ(read(ends[0], &nothing, 1), 0);
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal);
}

TEST(OutputFile, IsRemovedByASignal) {
  TemporaryFolder const folder;
  for (int const signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGKILL}) {
    interrupt_writing(folder.path("out.h5"), signal, signal == SIGKILL);
    EXPECT_TRUE(std::filesystem::is_empty(folder.path(""))) << "signal " << signal;
  }
}

TEST(OutputFile, RemovesWhatAKilledProcessLeftButNotWhatALivingOneWrites) {
  TemporaryFolder const folder;
  auto const living = folder.with("", io::temporary_name("other.h5"));
  auto const of_another_machine = folder.with("", ".granary-00000000-00000000-1-00000000.tmp");
  interrupt_writing(folder.path("killed.h5"), SIGKILL);
  auto const files = [&] { return std::distance(std::filesystem::directory_iterator(folder.path("")), {}); };
  ASSERT_EQ(files(), 3);
  io::OutputFile::require_writable(folder.path("out.h5"));
  EXPECT_EQ(files(), 2);
  EXPECT_TRUE(std::filesystem::exists(living) && std::filesystem::exists(of_another_machine));
}

TEST(TuningCache, MergesAndSurvivesDamage) {
  using Winners = runtime::Tuner::Winners;
  TemporaryFolder const folder;
  auto const path = folder.with(std::string("\xff\0junk\n= =\nlu f64 4^9 = wide\nfit = old", 38));
  io::save_tuning(path, {{"fit", "new"}});
  EXPECT_EQ(io::load_tuning(path), (Winners{{"fit", "new"}, {"lu f64 4^9", "wide"}}));
  io::save_tuning(path + "/below-a-file", {{"fit", "new"}});
  EXPECT_EQ(io::load_tuning(path + "/below-a-file"), Winners());
}

}  // namespace
}  // namespace granary::test
