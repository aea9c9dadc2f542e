// Lining up the rates of several result files.
#pragma once

#include <granary/io.hpp>
#include <optional>

namespace granary::app {

/// One rate of one file. Where ranks each have their own, it is their median, and the range covers all their samples.
struct Figure {
  std::string size;
  std::string precision;
  double value = 0;  ///< NaN unless verified
  double slowest = 0;
  double fastest = 0;

  [[nodiscard]] double spread() const { return (fastest - slowest) / value; }
};

struct Comparison {
  std::string name;
  std::string unit;
  std::vector<std::optional<Figure>> figures;  ///< by file; the first is the base

  /// NaN if either figure is missing or unverified.
  [[nodiscard]] double speedup(std::size_t file) const;
  /// How the file's problem differs from the base's, as in "size 45000, not 4500"; empty if it does not.
  [[nodiscard]] std::string difference(std::size_t file) const;
  /// Whether the base has the rate and this file does not, or has it below `ratio` even in its best sample.
  [[nodiscard]] bool falls_below(std::size_t file, double ratio) const;
};

/// Rates are paired by name, size and precision and then, of those left over, by name alone.
std::vector<Comparison> line_up(std::vector<io::Results> const& files);

}  // namespace granary::app
