// A .msr file that stands for a whole series of runs.
#pragma once

#include <filesystem>

#include "io/musr/msr_file.hpp"

namespace granary::io {

/// As in 3110-3125,3130; a range may also run downwards. Throws InputError on anything else, or a run given twice.
std::vector<Index> parse_run_list(std::vector<std::string> const& items);

class MsrTemplate {
 public:
  /// Its run number is the last number of three digits or more in the name of its first run, or else the last number.
  /// Throws InputError if there is none.
  explicit MsrTemplate(MsrFile file);

  [[nodiscard]] MsrFile const& file() const { return file_; }
  [[nodiscard]] Index own_run() const { return std::stoll(digits_); }
  /// The lines of those RUN and ADDRUN lines that name another run, and so stay as they are.
  [[nodiscard]] std::vector<Index> lines_of_other_runs() const;

  /// With the other number in the names of the data files, and at the end of the parameters' names. Every line keeps
  /// its number.
  [[nodiscard]] std::string text_for(Index run) const;
  /// The template's own name, likewise; if that lacks its run number, the other one is added.
  [[nodiscard]] std::string file_name_for(std::filesystem::path const& own, Index run) const;
  /// Nothing unless the name of one of its parameters ends in its run number.
  [[nodiscard]] std::optional<std::string> stem_of(std::string const& parameter) const;

 private:
  [[nodiscard]] std::string padded(Index run) const;
  [[nodiscard]] std::string renumbered(std::string const& data_name, Index run) const;

  MsrFile file_;
  std::string digits_;
};

/// A fitted run's text, for a file in another folder than the template: its data files are named from there. Its title
/// says which run it is, since the template's may tell of other conditions.
std::string moved_msr(std::string const& text, musr::Setup const& setup, std::filesystem::path const& template_path,
                      std::filesystem::path const& folder, std::string const& title);

}  // namespace granary::io
