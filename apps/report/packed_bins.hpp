// Every bin of a fit in a byte or two, so that a page can hold millions. web/bins.js unpacks them.
#pragma once

#include <span>
#include <string>

namespace granary::app::report {

struct PackedBins {
  std::string json;
  std::size_t count = 0;
  std::size_t merged = 1;  ///< how many of the fit's bins each of these stands for
  double first_x = 0, last_x = 0;
};

/// The values must be finite, and x must not fall; `sigma` may be empty. Whole numbers stay exact. Other data and the
/// model are rounded to a millionth of the error or, among more than 20,000 bins, to a sixteenth of it.
PackedBins pack_bins(std::span<double const> x, std::span<double const> y, std::span<double const> model,
                     std::span<double const> sigma);

}  // namespace granary::app::report
