// A fit's points from a caller's arrays.
#pragma once

#include "apps/job/outcome.hpp"
#include "io/arrays/given_arrays.hpp"
#include "io/fit/fit_file.hpp"

namespace granary::app {

class GivenPoints {
 public:
  /// Of points that stay on the device, the host gets so many of each set, to verify the fit on.
  static constexpr Index sample_size = 4096;

  explicit GivenPoints(io::GivenArrays arrays) : arrays_(std::move(arrays)) {}

  /// Many small fits are best put on the device at once, and so is a large fit, unless that is the host's memory
  /// anyway.
  [[nodiscard]] runtime::Place best_place() const;

  /// Like io::read_fit_file.
  io::FitFile read(io::FitFileOptions const& options, runtime::Place place);

  /// Like io::choose_points, after reading to the device. It returns false if anything is wrong with the points, which
  /// only those on the host can then put into words.
  bool choose_on_device(io::FitFile& file) const;

 private:
  /// Of a histogram.
  struct Axis {
    runtime::SharedArray edges;
    Index repeats;  ///< the bins in a row that lie between the same two edges
  };

  bool choose_in_set(io::FitFile& file, std::size_t k, fit::Ranges const& ranges) const;

  io::GivenArrays arrays_;
  std::vector<std::vector<Axis>> axes_;  ///< of each set on the device
};

}  // namespace granary::app
