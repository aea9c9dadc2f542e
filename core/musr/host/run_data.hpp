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
    double t0 = 0;  ///< in bins; 0 if unknown
  };
  struct Column {
    std::string name;
    std::vector<double> values = {};
    std::vector<double> errors = {};  ///< or empty
  };

  double bin_nanoseconds = 0;
  std::map<Index, Histogram> histograms;
  std::vector<Column> columns;
  std::optional<double> field;       ///< G
  std::optional<double> energy;      ///< keV
  std::vector<double> temperatures;  ///< K
};

}  // namespace granary::musr
