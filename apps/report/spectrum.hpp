// A fit's data and model on the host, and fewer points that look like them.
#pragma once

#include "io/detail/hdf5.hpp"

namespace granary::app::report {

/// By ascending x.
struct Spectrum {
  std::vector<double> x, y, model;
  std::vector<double> sigma;  ///< empty if the data have none
  bool counts = false;
  bool poisson = false;    ///< sigma is then the root of the model
  bool asymmetry = false;  ///< of a muSR run; x is then in microseconds

  /// One set of an output, whose /fit is given too.
  static Spectrum read(io::hdf5::Node const& set, io::hdf5::Node const& fit);

  /// How often the model turns from rising to falling, or back.
  [[nodiscard]] std::size_t turns() const;
};

/// Stands for `count` neighbouring points.
struct Bin {
  double x = 0, y = 0, model = 0;
  double sigma = 0;
  std::size_t count = 0;
};

/// The means of the first `points`, in at most `most` bins of equally many.
std::vector<Bin> rebinned(Spectrum const& spectrum, std::size_t points, std::size_t most);

/// For an oscillation too fast to draw: in each bin, the model's amplitude, and that of the data in phase with it.
std::vector<Bin> amplitudes(Spectrum const& spectrum, std::size_t most);

/// Throws ResourceError unless the host has room for so many doubles.
void require_room(double values);

/// A dataset that must have `count` values, which may be NaN.
std::vector<double> read_column(io::hdf5::Node const& group, char const* name, Index count);

}  // namespace granary::app::report
