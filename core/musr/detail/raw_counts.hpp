#pragma once

#include "core/musr/host/spectrum.hpp"

namespace granary::musr {

/// The sum of the histograms of one side, forward or backward, over all of a block's runs.
struct RawCounts {
  RawCounts(RunBlock const& run, std::span<RunData const* const> data, int side);

  /// The ends of the bins that the background is estimated from.
  [[nodiscard]] std::pair<Index, Index> background_bins(RunBlock const& run) const;
  /// Of the bins from `first` to before `end`.
  [[nodiscard]] double sum(Index first, Index end) const;
  /// How many packed bins the good ones make.
  [[nodiscard]] Index packed_count(Index packing) const;

  int side;
  double step;  ///< microseconds
  std::vector<double> counts;
  double t0 = 0;
  Index first_good = 0;
  Index good_end = 0;
  Assumptions assumed;
};

}  // namespace granary::musr
