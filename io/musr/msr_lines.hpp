// The lines of a .msr file, sorted into its blocks.
#pragma once

#include "io/musr/msr_file.hpp"

namespace granary::io::msr {

struct Line {
  Index number;
  std::string text;  ///< without a comment after #

  /// Up to a comment in brackets.
  [[nodiscard]] std::vector<std::string> words(char const* separators = " \t") const;
  /// The first word, in lower case.
  [[nodiscard]] std::string key() const;

  [[noreturn]] void fail(std::string const& why) const;
  [[noreturn]] void unexpected(std::string_view found, std::string const& wanted) const;
  [[nodiscard]] double real(std::string_view word) const;
  [[nodiscard]] Index integer(std::string_view word, Index least, Index most = Index{1} << 30) const;
  /// A parameter's number, `mapN` or `funN`, which `setup` must have.
  [[nodiscard]] musr::Reference reference(std::string_view word, musr::Setup const& setup) const;
  /// Two numbers, or `fgb[+n] lgb[-m]`.
  [[nodiscard]] musr::Range range(std::string_view begin, std::string_view end) const;
};

using BlockLines = std::vector<Line>;

/// Each without its opening line, but for the runs and the plots.
struct Blocks {
  std::string title;
  BlockLines parameters, theory, functions, global, commands, fourier;
  std::vector<BlockLines> runs, plots;
};

/// Notes the statistic's lines and unknown blocks in `file`.
Blocks blocks_of(MsrFile& file);

/// These two need the setup's parameters and functions; the commands also its runs.
void read_runs(Blocks const& blocks, musr::Setup& setup);
void read_commands(BlockLines const& block, MsrFile& file);
void read_fourier(BlockLines const& block, MsrFile& file);

/// Of the lines of GLOBAL and RUN blocks that the fit does not use, wholly or in part. `setup` has their runs.
std::vector<std::string> unused_line_warnings(Blocks const& blocks, musr::Setup const& setup);

bool is_run_key(std::string const& key);
bool is_command(std::string const& key);

}  // namespace granary::io::msr
