// A fit's data and model on the host, and fewer points that look like them.
#pragma once

#include <array>

#include "apps/kernels/minimize/model_chart.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

struct Spectrum : FittedPoints {
  bool counts = false;
  bool poisson = false;              ///< sigma is then the root of the model
  bool asymmetry = false;            ///< of a muSR run; x is then a time
  bool is_timed_in_seconds = false;  ///< and not in microseconds
  std::string axis = "x";

  /// The fitted points of one set of an output, whose /fit is given too.
  static Spectrum read(io::hdf5::Node const& set, io::hdf5::Node const& fit);
  /// Of a histogram in two dimensions: the sums of its fitted bins for each x, and for each y.
  static std::array<Spectrum, 2> read_projections(io::hdf5::Node const& set, io::hdf5::Node const& fit);

  /// How often the model turns from rising to falling, or back.
  [[nodiscard]] std::size_t turns() const;
};

/// For an oscillation too fast to draw: in each bin, the model's amplitude, and that of the data in phase with it.
std::vector<Bin> amplitudes(Spectrum const& spectrum, std::size_t most);

}  // namespace granary::app::report
