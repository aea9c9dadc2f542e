#include "apps/kernels/amplitude/converter.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "io/text/text.hpp"

namespace granary::app {
namespace {

constexpr char const* converter_name = "granary-from-root";

std::string converter_path() {
  std::error_code ignored;
  auto const beside = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / converter_name;
  return access(beside.c_str(), X_OK) == 0 ? beside.string() : converter_name;
}

/// An h5py that is built for MPI would take those for a call to join this job.
std::vector<char*> environment_without_mpi() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (std::string_view const text(*entry); !text.starts_with("OMPI_") && !text.starts_with("PMI"))
      kept.push_back(*entry);
  kept.push_back(nullptr);
  return kept;
}

std::string read_to_end(int file) {
  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(file, piece.data(), piece.size())) != 0;) {
    if (count < 0 && errno != EINTR) break;
    if (count > 0) text.append(piece.data(), count);
  }
  return text;
}

}  // namespace

std::string run_converter(std::vector<std::string> const& root_files) {
  std::vector<std::string> words{converter_path(), "--"};
  words.insert(words.end(), root_files.begin(), root_files.end());
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (auto& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::strerror(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO,
                                   STDOUT_FILENO);  // its line for each file is no part of the answer
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  int const error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environment_without_mpi().data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string const complaints = read_to_end(ends[0]);
  close(ends[0]);
  if (error != 0) return fmt::format("{} cannot be run: {}", converter_name, std::strerror(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status == 0) return "";
  return complaints.empty() ? std::string(converter_name) + " failed"
                            : std::string(io::trimmed(io::excerpt(complaints, 1000)));
}

}  // namespace granary::app
