// From a RUN block's raw data to the points that are fitted.
#pragma once

#include <span>

#include "core/fit/host/parameter_map.hpp"
#include "core/musr/host/run_data.hpp"
#include "core/musr/host/setup.hpp"

namespace granary::musr {

/// All of a RUN block's packed points, whatever the fit range.
struct Spectrum {
  std::vector<double> y;
  std::vector<double> sigma;  ///< empty for a likelihood fit
  std::vector<double> x;      ///< of x-y data; otherwise point k lies at first_time + k step
  double first_time = 0;
  double step = 0;
  double raw_step = 0;
  double first_good = 0;  ///< in raw bins after t0
  double last_good = 0;
  /// What the model may refer to: `scale`, `background`, and the data file's B, En, T0, T1, ...
  fit::Constants constants;
};

/// `data` has an entry for each of the block's sources.
Spectrum prepare(Setup const& setup, RunBlock const& run, std::span<RunData const* const> data);

struct Selection {
  Index first = 0;
  Index count = 0;
  Index counted = 0;  ///< towards the degrees of freedom
};

/// Throws InputError if the range holds no point.
Selection select(Spectrum const& spectrum, Range const& range);

}  // namespace granary::musr
