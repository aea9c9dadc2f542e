// The lines of a cfg file, after `include`, `define` and `loop` have done their work.
#pragma once

#include <granary/error.hpp>
#include <granary/index.hpp>
#include <optional>
#include <string>
#include <vector>

namespace granary::io::amptools {

struct Line {
  std::string file;
  std::string place;  ///< the file and the line, and where that file was included
  std::string keyword;
  std::vector<std::string> words;
  bool looks_beside_first = false;

  /// Throws InputError, with the place.
  [[noreturn]] void fail(std::string const& why) const;
  /// Throws: "found '<word>', but <wanted> is wanted".
  [[noreturn]] void refuse(std::size_t word, std::string const& wanted) const;
  void require_words(Index least, Index most) const;
  /// A finite one.
  [[nodiscard]] double number(std::size_t word) const;
  /// Puts the place before any complaint of the work's.
  template <class Work>
  auto about(Work const& work) const {
    try {
      return work();
    } catch (InputError const& error) {
      fail(error.what());
    }
  }
  /// From the working folder as in AmpTools or, if there is no such file, from the folder of this line's. The other way
  /// round if it `looks_beside_first`.
  [[nodiscard]] std::optional<std::string> locate(std::string const& path) const;
};

struct CfgLines {
  std::vector<Line> lines;
  std::vector<std::string> files;  ///< that were read
  std::vector<std::string> warnings;
};

CfgLines read_cfg_lines(std::string const& path, bool looks_beside_first = false);

}  // namespace granary::io::amptools
