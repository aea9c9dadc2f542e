#pragma once

#include <granary/index.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace granary::musr {

/// The contents of a data file: histograms, or the columns of a table.
struct RunData {
  struct Histogram {
    std::vector<double> counts;
    // In bins, as the file records them; 0 if it does not.
    double t0 = 0;
    double first_good = 0;
    double last_good = 0;
    /// The share of a bin's time that the detector is dead for after each count in it; 0 if unknown.
    double dead_share_per_count = 0;
  };
  struct Column {
    std::string name;
    std::vector<double> values = {};
    std::vector<double> errors = {};  ///< or empty
    Index made_up_errors = 0;         ///< those of `errors` that are 1 because the file has none
  };

  double bin_nanoseconds = 0;
  std::map<Index, Histogram> histograms;
  std::vector<Column> columns;
  std::optional<double> field;          ///< G
  std::optional<double> energy;         ///< keV
  std::vector<double> temperatures;     ///< K
  std::optional<double> rival_t0 = {};  ///< in bins, where the file records a second t0 that contradicts the first
};

}  // namespace granary::musr
