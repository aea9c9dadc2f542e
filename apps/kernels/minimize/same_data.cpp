#include "apps/kernels/minimize/same_data.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>

#include "apps/job/same_input.hpp"

namespace granary::app {
namespace {

/// Alike on all nodes for one file of a shared file system, but not for two copies. Empty if there is no such file.
std::string file_stamp(std::string const& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return {};
  return fmt::format("{} {} {}.{} {}.{}", facts.st_ino, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                     facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

std::string hash_of_bytes(std::string const& path) {
  std::ifstream file(path, std::ios::binary);
  std::string block(std::size_t{1} << 20, '\0');
  std::size_t hash = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    hash = 1'000'003 * hash + std::hash<std::string_view>()(std::string_view(block).substr(0, file.gcount()));
  if (!file.eof()) throw InputError(path + " cannot be read");
  return std::to_string(hash);
}

}  // namespace

void require_same_data(runtime::Ranks const& ranks, std::vector<std::string> const& paths) {
  if (ranks.size() == 1) return;
  require_same_input(ranks, "the list of data files", std::to_string(paths.size()));
  for (auto const& path : paths) {
    auto const stamp = file_stamp(path);
    bool const is_shared = ranks.broadcast(stamp) == stamp && !stamp.empty();
    if (ranks.max(is_shared ? 0 : 1) == 0) continue;
    std::string hash;
    ranks.together([&] { hash = hash_of_bytes(path); });
    require_same_input(ranks, path, hash);
  }
}

}  // namespace granary::app
