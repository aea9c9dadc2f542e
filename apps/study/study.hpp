// Several result files, read and lined up. `compare` and `report` both speak of one.
#pragma once

#include "apps/study/sweep_curves.hpp"

namespace granary::app {

/// A fact of the provenance that is not the same in all files.
struct Difference {
  std::string fact;
  std::vector<std::string> values;  ///< by file
};

struct Study {
  static constexpr int most_files = 200;

  std::vector<std::string> paths;
  std::vector<io::Results> files;  ///< the first is the base
  std::vector<Comparison> rows;
  std::vector<SweptRate> sweeps;
  std::vector<std::string> names;   ///< of the machines, for sentences
  std::vector<std::string> labels;  ///< the same in short, for tables
  std::vector<double> prices;       ///< for an hour of each machine; empty if none were given

  Study(std::vector<std::string> file_paths, std::vector<io::Results> results);
  /// Throws InputError on a bad file, or unless there is a price for each file or for none.
  static Study read(std::vector<std::string> const& paths, std::vector<double> const& prices);

  [[nodiscard]] bool shares_a_rate(std::size_t file) const;
  /// Whether it and the base are users' problems that one machine solved. Their rates then say nothing of a machine.
  [[nodiscard]] bool is_another_solve(std::size_t file) const;
  [[nodiscard]] bool has_energy() const;
  /// The rows that speak for the files: of sweeps, their plateaus, the size that meets another file's rate, and any
  /// that failed. Ceilings come last.
  [[nodiscard]] std::vector<Comparison const*> main_rows() const;
  /// But for the time and the command line, which always differ.
  [[nodiscard]] std::vector<Difference> differences() const;
};

}  // namespace granary::app
