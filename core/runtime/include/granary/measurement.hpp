#pragma once

#include <string>
#include <vector>

namespace granary {

/// One rate, with its samples and its verification. Tables, JSON, CSV and result files are all made from this record.
struct Measurement {
  static constexpr int all_ranks = -1;

  std::string name;       ///< "<kernel>.<what>"
  std::string unit;       ///< GB is 10^9 bytes
  std::string size;       ///< the problem's extents, as in "8192x8192"
  std::string precision;  ///< "f32" or "f64"
  std::string shape;      ///< the launch shape that was used
  std::string start_time;
  int rank = all_ranks;
  std::vector<double> seconds;  ///< every sample
  double value = 0;             ///< the rate of the median sample
  double bytes = 0;             ///< per sample, counted in the conventional way
  double flops = 0;
  double error = 0;
  double tolerance = 0;

  /// A NaN error fails.
  [[nodiscard]] bool verified() const { return error <= tolerance; }
  [[nodiscard]] double median_seconds() const;
  /// (slowest - fastest) / median
  [[nodiscard]] double spread() const;
};

}  // namespace granary
