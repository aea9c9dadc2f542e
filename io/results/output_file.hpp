#pragma once

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>

#include "io/results/leftovers.hpp"

namespace granary::io {

/// A file that is written beside its destination and then renamed into place, so that a failure never harms an older
/// one. Unless committed, it is removed, also by a signal that ends the program. Failures throw ResourceError.
class OutputFile {
 public:
  explicit OutputFile(std::string const& destination);
  ~OutputFile();
  OutputFile(OutputFile const&) = delete;
  OutputFile& operator=(OutputFile const&) = delete;

  /// Tries all but the renaming, for use before a long computation.
  static void require_writable(std::string const& destination) { OutputFile const trial(destination); }

  /// Removes what killed processes have left beside a destination. No other process may be writing it.
  static void remove_leftovers(std::string const& destination);

  /// At the cost of starting a process.
  void remove_even_if_killed() { watcher_.emplace(temporary_); }

  /// Where to write.
  [[nodiscard]] std::string const& path() const { return temporary_; }
  /// Has the file system set aside room for the holes in the file, if it can.
  void reserve() const;
  void commit();

 private:
  [[noreturn]] void fail(std::string const& why) const;

  std::string shown_;
  std::filesystem::path destination_;
  std::string temporary_;
  int descriptor_ = -1;
  std::optional<RemovedOnSignal> on_signal_;
  std::optional<RemovedOnDeath> watcher_;
};

/// Also where they do not exist yet.
bool same_file(std::filesystem::path const& a, std::filesystem::path const& b);

/// Copies all of a stream, from its beginning. `shown` is the name for messages.
void copy_stream(std::istream& from, std::string const& to, std::string const& shown);

/// Through an OutputFile.
void write_text_file(std::string const& path, std::string const& text);

}  // namespace granary::io
