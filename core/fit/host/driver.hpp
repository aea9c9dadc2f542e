#pragma once

#include <memory>

#include "core/fit/host/problem.hpp"

namespace granary::fit {

struct Run {
  Measurement rate;
  minimize::Result result;
  Index ndf = 0;
  double seconds = 0;  ///< for the minimisation and the errors
  Index skipped_bins = 0;
  double integration_error = 0;  ///< as in Result
  /// Of each parameter, or empty; an end that was not found is NaN.
  std::vector<minimize::Interval> minos = {};
};

/// Throws ResourceError if a fit of this many bins does not fit.
void require_memory(runtime::Context const& context, double bins, runtime::Place of_points = runtime::Place::host);

/// A problem's data on the ranks' devices, a share on each; all members are collective. Between calls, the problem's
/// parameters may change, but not its sets. It is told the refinement that its integrals have needed.
class Fitter {
 public:
  Fitter(runtime::Context const& context, Problem& problem);
  ~Fitter();
  Fitter(Fitter const&) = delete;
  Fitter& operator=(Fitter const&) = delete;

  // From the parameters as they are.
  double statistic();
  minimize::Result minimize();
  minimize::Result errors();
  /// Fills `intervals` one parameter after the other, so they keep what was found if the progress throws.
  void profile_all(minimize::Result const& best, std::vector<minimize::Interval>& intervals);
  /// That the last three have taken.
  [[nodiscard]] double seconds() const;

  /// Verifies the result. The rate of a user's fit is that of its own passes; a benchmark takes samples.
  Run conclude(minimize::Result result);

 private:
  class State;
  std::unique_ptr<State> state_;
};

Run run_fit(runtime::Context const& context, Problem& problem, bool with_minos = false);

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

/// Seeded counts of overlapping Gaussians on an exponential, with three parameters for each and two more.
Problem peaks_on_a_slope(int peaks, Index bins);

}  // namespace granary::fit
