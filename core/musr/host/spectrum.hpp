// From a RUN block's raw data to the points that are fitted.
#pragma once

#include <span>

#include "core/fit/host/parameter_map.hpp"
#include "core/musr/host/run_data.hpp"
#include "core/musr/host/setup.hpp"

namespace granary::musr {

/// A t0 that no line gives, and that the data file leaves in doubt.
struct GuessedT0 {
  std::size_t source;  ///< among the RUN block's
  Index histogram;
  double bin;
  std::optional<double> rival = {};  ///< the other of two that the file records; without one, `bin` is the fullest
};

/// What had to be assumed to prepare a RUN block's points.
struct Assumptions {
  std::vector<GuessedT0> t0;
  /// The times of the data file's own first and last good bin, which play no part in the fit.
  std::optional<double> recorded_begin, recorded_end;
  Index made_up_errors = 0;   ///< of x-y points
  double dead_time_loss = 0;  ///< the largest share of any bin's counts, by the dead times in the data file
};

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
  Assumptions assumed;
};

/// `data` has an entry for each of the block's sources.
Spectrum prepare(Setup const& setup, RunBlock const& run, std::span<RunData const* const> data);

struct Selection {
  Index first = 0;
  Index count = 0;
  Index counted = 0;                ///< towards the degrees of freedom
  bool follows_first_good = false;  ///< whether it would begin elsewhere with another first good bin
};

/// Throws InputError if the range holds no point.
Selection select(Spectrum const& spectrum, Range const& range);

}  // namespace granary::musr
