#pragma once

#include "core/fit/detail/problem.hpp"

namespace granary::fit {

struct Run {
  Measurement rate;
  minimize::Result result;
  Index ndf = 0;
  double seconds = 0;  ///< for the minimisation and the errors
};

/// Throws ResourceError if a fit of this many bins does not fit.
void require_memory(runtime::Context const& context, double bins);

Run run_fit(runtime::Context const& context, Problem const& problem);

/// The benchmark: seeded muon-decay histograms of a high-field spectrometer, with a shared asymmetry, relaxation rate,
/// field and background, and a normalisation and phase for each.
struct MuonBenchmark {
  static constexpr int histograms = 16;
  static constexpr Index default_bins = 409600;

  Problem problem;
  std::vector<double> truth;

  explicit MuonBenchmark(Index bins);

  /// Whether the fit found the values that the counts were drawn from: the largest deviation, in standard errors.
  [[nodiscard]] runtime::Check check(minimize::Result const& result) const;
};

}  // namespace granary::fit
