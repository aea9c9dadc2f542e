// Lining up the rates of several result files.
#pragma once

#include <granary/io.hpp>
#include <optional>

#include "apps/study/node_totals.hpp"
#include "apps/study/pinned_copies.hpp"
#include "apps/study/sizes.hpp"

namespace granary::app {

/// Whether the time of a job includes copying its data to a GPU and back, and from which kind of host memory.
enum class Copies { none, pinned, pageable };

/// One rate of one file. Where ranks each have their own, it is their median.
struct Figure {
  Measurement typical;      ///< the median one, for all that the ranks and rounds have in common
  double value = 0;         ///< NaN unless verified
  double spread = unknown;  ///< the median rank's, as its run printed it
  double noise = 0;         ///< the median of the ranks'
  /// The medians over the ranks and rounds whose power is known.
  double watts = unknown;
  double per_joule = unknown;
  std::vector<RankRate> ranks = {};  ///< never empty
  NodeTotals totals = {};
  PinnedCopies pinned = {};

  /// Whether each rank measured it for itself.
  [[nodiscard]] bool of_single_ranks() const { return ranks.front().rank >= 0; }
  /// One that failed verification counts as the lowest.
  [[nodiscard]] RankRate const& lowest() const;
  [[nodiscard]] bool swept() const { return typical.cost.known(); }
  /// The product of the extents.
  [[nodiscard]] double count() const;
  /// Of a sweep's job.
  [[nodiscard]] double job_seconds(Copies copies) const;
  /// The rate over that time. Outside a sweep, it is NaN with copies.
  [[nodiscard]] double rate(Copies copies) const;
};

struct Comparison {
  std::string name;
  std::string unit;
  std::vector<std::optional<Figure>> figures;  ///< by file; the first is the base
  std::vector<bool> ends_before;               ///< by file: whether its sweep stopped short of this size
  bool of_plateaus = false;                    ///< each figure then has its own size

  /// Its size is the machine's own choice.
  [[nodiscard]] bool is_ceiling() const { return name.starts_with("ceiling."); }
  /// The figure of the first file that has one.
  [[nodiscard]] Figure const& first() const;
  /// NaN if either figure is missing or unverified.
  [[nodiscard]] double speedup(std::size_t file, Copies copies = Copies::none) const;
  /// How the file's problem differs from the base's, as in "size 45000, not 4500"; empty if it does not.
  [[nodiscard]] std::string difference(std::size_t file) const;
  /// The file's work per joule over the base's; NaN if either is not known.
  [[nodiscard]] double per_joule_ratio(std::size_t file) const;
};

/// Rates are paired by name, size and precision and then, of those left over, by name alone. In that second turn a
/// sweep takes part with its nearest size, and not with another sweep.
std::vector<Comparison> line_up(std::vector<io::Results> const& files);

}  // namespace granary::app
