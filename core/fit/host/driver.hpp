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
};

/// Throws ResourceError if a fit of this many bins does not fit.
void require_memory(runtime::Context const& context, double bins);

/// A problem's data on the ranks' devices, a share on each; all members are collective. Between calls, the problem's
/// parameters may change, but not its sets.
class Fitter {
 public:
  Fitter(runtime::Context const& context, Problem const& problem);
  ~Fitter();
  Fitter(Fitter const&) = delete;
  Fitter& operator=(Fitter const&) = delete;

  // From the parameters as they are.
  double statistic();
  minimize::Result minimize();
  minimize::Result errors();
  minimize::Interval profile(minimize::Result const& best, std::size_t parameter);
  /// That the last three have taken.
  [[nodiscard]] double seconds() const;

  /// Verifies the result. The rate of a user's fit is that of its own passes; a benchmark takes samples.
  Run conclude(minimize::Result result);

 private:
  class State;
  std::unique_ptr<State> state_;
};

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
