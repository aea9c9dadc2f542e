#include "apps/job/same_input.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "io/results/input_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

constexpr char const* unreadable_file = "unreadable";
constexpr char const* pipe_or_device = "no plain file";

/// Whether a file there is the same one on every node.
bool is_on_shared_file_system(std::string const& path) {
  constexpr std::array<std::uint32_t, 6> shared{0x6969 /* NFS */,        0x0bd00bd0 /* Lustre */,
                                                0x47504653 /* GPFS */,   0x19830326 /* BeeGFS */,
                                                0x00c36400 /* CephFS */, 0xaad7aaea /* PanFS */};
  struct statfs system {};
  return statfs(path.c_str(), &system) == 0 &&
         std::find(shared.begin(), shared.end(), static_cast<std::uint32_t>(system.f_type)) != shared.end();
}

/// Equal for ranks that see one and the same file, rather than copies of it.
std::string identity_of_file(std::string const& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode) || access(path.c_str(), R_OK) != 0)
    return unreadable_file;
  if (!S_ISREG(status.st_mode)) return pipe_or_device;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string const place = is_on_shared_file_system(path) ? "" : fmt::format("{} {}", host.data(), status.st_dev);
  return fmt::format("{} {} {} {}.{} {}.{}", place, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/// Returns whether there is a file to read.
bool compare_copies(runtime::Ranks const& ranks, std::string const& path) {
  auto const identities = ranks.gather(identity_of_file(path));
  auto const count = [&](std::string const& identity, int below) {
    return static_cast<int>(std::count(identities.begin(), identities.begin() + below, identity));
  };
  if (count(unreadable_file, ranks.size()) == ranks.size()) return false;
  std::string const& own = identities[ranks.rank()];
  ranks.together([&] {
    io::require_readable(path);
    if (own == pipe_or_device && ranks.size() > 1)
      throw InputError(path + ": several ranks cannot all read a pipe or a device; give them a plain file");
  });
  if (own == pipe_or_device) return false;

  io::Part const part{count(own, ranks.rank()), count(own, ranks.size())};
  bool const are_copies = part.count < ranks.size();
  std::uint64_t share = 0;
  ranks.together([&] {
    io::check_input(path, part);
    if (are_copies) share = io::fingerprint(path, part);
  });
  if (!are_copies) return true;
  auto const shares = ranks.gather(std::to_string(share));
  std::uint64_t whole = 0;
  for (int rank = 0; rank < ranks.size(); ++rank)
    if (identities[rank] == own) whole += std::stoull(shares[rank]);
  require_same_input(ranks, path, std::to_string(whole));
  return true;
}

void require_same_file(runtime::Ranks const& ranks, std::string const& path) {
  if (!compare_copies(ranks, path) || ranks.size() == 1) return;
  std::vector<std::string> linked;
  ranks.together([&] {
    if (io::hdf5::is_hdf5(path)) linked = io::hdf5::linked_files(io::hdf5::Node::open(path));
  });
  require_same_input(ranks, "the set of files that " + path + " links to", std::to_string(linked.size()));
  for (auto const& other : linked) compare_copies(ranks, other);
}

}  // namespace

void require_same_files(runtime::Ranks const& ranks, std::vector<std::string> const& paths) {
  require_same_input(ranks, "the number of input files", std::to_string(paths.size()));
  for (auto const& path : paths) require_same_file(ranks, path);
}

}  // namespace granary::app
