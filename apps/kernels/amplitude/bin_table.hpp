// The answer of several cfgs, as one table.
#pragma once

#include "apps/text/answer_text.hpp"

namespace granary::app {

/// An intensity, rounded to its error. That of a fixed wave has none, and gets one decimal.
std::string events_text(double events, double error);

struct BinTable {
  struct Intensity {
    double value, error;  ///< NaN where a fit failed or lacks the wave
  };
  struct Bin {
    std::string cfg;
    double mass_low, mass_high, neg2lnL;
    bool failed;
    std::vector<Intensity> intensities;
  };

  /// The errors are the bootstrap's, if there was one.
  explicit BinTable(Json const& answer);

  /// Whether the bins lie at different masses.
  [[nodiscard]] bool is_binned_in_mass() const;
  [[nodiscard]] Table table() const;

  std::vector<std::string> waves;  ///< "total" first
  std::vector<Bin> bins;
  bool has_bootstrap = false;
};

/// A row for each cfg, with all its single values.
std::string bins_csv(Json const& answer);

}  // namespace granary::app
