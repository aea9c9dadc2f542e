#include "io/results/leftovers.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <random>
#include <set>

#include "io/text/text.hpp"

namespace granary::io {
namespace {

constexpr std::string_view temporary_start = ".granary-", temporary_end = ".tmp";

std::array<std::atomic<char const*>, 8> unfinished_files;

std::string short_hash(std::string const& text) {
  return fmt::format("{:08x}", static_cast<std::uint32_t>(std::hash<std::string>()(text)));
}

/// The same for processes that see each other's IDs. Containers may share a host name, and still not do so.
std::string machine_tag() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::error_code ignored;
  return short_hash(host.data() + std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string());
}

bool is_abandoned(std::filesystem::directory_entry const& entry) {
  std::string const name = entry.path().filename();
  if (!name.starts_with(temporary_start) || !name.ends_with(temporary_end)) return false;
  // .granary, the destination, the machine, the process, and a random number
  if (auto const parts = split(name, "-"); parts.size() == 5 && parts[2] == machine_tag()) {
    Index const process = parse_integer(parts[3]).value_or(0);
    return process > 0 && kill(static_cast<pid_t>(process), 0) != 0 && errno == ESRCH;
  }
  std::error_code error;
  auto const written = entry.last_write_time(error);
  return !error && std::filesystem::file_time_type::clock::now() - written > std::chrono::hours(24);
}

void remove_and_end(int number) {
  remove_unfinished_files();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

std::string temporary_prefix(std::filesystem::path const& destination) {
  return fmt::format("{}{}-", temporary_start, short_hash(destination.filename()));
}

std::string temporary_name(std::filesystem::path const& destination) {
  return fmt::format("{}{}-{}-{:08x}{}", temporary_prefix(destination), machine_tag(), getpid(), std::random_device()(),
                     temporary_end);
}

void remove_abandoned(std::filesystem::path const& folder) {
  static std::set<std::filesystem::path> searched;
  if (!searched.insert(folder).second) return;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    if (is_abandoned(*entry)) unlink(entry->path().c_str());
}

RemovedOnSignal::RemovedOnSignal(std::string const& path) : path_(path.c_str()) {
  for (int const number : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU, SIGPIPE}) {
    struct sigaction present {};
    if (sigaction(number, nullptr, &present) == 0 && present.sa_handler == SIG_DFL) std::signal(number, remove_and_end);
  }
  for (auto& slot : unfinished_files)
    if (char const* empty = nullptr; slot.compare_exchange_strong(empty, path_)) break;
}

RemovedOnSignal::~RemovedOnSignal() {
  for (auto& slot : unfinished_files)
    if (slot == path_) slot = nullptr;
}

void remove_unfinished_files() {
  for (auto const& slot : unfinished_files)
    if (char const* const path = slot) unlink(path);
}

RemovedOnDeath::RemovedOnDeath(std::string const& path) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  // In a process group of its own, since launchers kill whole groups.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::array<std::string, 5> words{"sh", "-c", R"(trap '' TERM INT HUP USR1; read -r line; exec rm -f -- "$1")", "sh",
                                   path};
  std::array<char*, 6> arguments{};
  for (std::size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();
  if (posix_spawn(&shell_, "/bin/sh", &actions, &attributes, arguments.data(), environ) != 0) shell_ = -1;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  lifeline_ = ends[1];
}

RemovedOnDeath::~RemovedOnDeath() {
  if (shell_ > 0) {
    kill(shell_, SIGKILL);
    waitpid(shell_, nullptr, 0);
  }
  if (lifeline_ >= 0) close(lifeline_);
}

}  // namespace granary::io
