// Data beside the model that was fitted to them, with their residuals.
#pragma once

#include "apps/report/chart.hpp"

namespace granary::app::report {

/// The most points that such a chart usually has.
inline constexpr std::size_t most_model_points = 250;

/// By ascending x.
struct FittedPoints {
  std::vector<double> x, y, model;
  std::vector<double> sigma;  ///< empty if the data have none
};

/// Stands for `count` neighbouring points.
struct Bin {
  double x = 0, y = 0, model = 0;
  double sigma = 0;
  std::size_t count = 0;
};

/// The means of the first `points`, in at most `most` bins of equally many.
std::vector<Bin> rebinned(FittedPoints const& fitted, std::size_t points, std::size_t most);

/// For zooming in. Neighbours are merged if that alone keeps them within the bytes; none if those are very few.
std::optional<PackedBins> packed_within(FittedPoints const& fitted, double bytes);

/// Says how many points a bin stands for, if that is more than one.
std::string rebinning_note(std::vector<Bin> const& bins);

Chart model_chart(std::vector<Bin> const& bins, std::string const& title, std::string const& x, std::string const& y);

}  // namespace granary::app::report
