// Loads a model's events, fits it, and times and verifies its likelihood.
#pragma once

#include "core/amplitude/detail/projections.hpp"
#include "core/amplitude/detail/starts.hpp"
#include "core/amplitude/detail/yields.hpp"

namespace granary::amplitude {

/// Events that are not loaded yet.
struct Source {
  Index events = 0;
  int particles = 0;
  bool weighted = false;
  /// Writes a stretch of them to the device.
  std::function<void(detail::Device&, runtime::Share, double* p4, double* weight)> fill;
};

/// By role; null for what a reaction lacks. A source that appears twice is loaded once.
using Sources = std::array<std::shared_ptr<Source const>, 4>;

struct Fit {
  minimize::Result result;
  std::vector<double> by_reaction = {};  ///< -2 ln L without the priors
  std::vector<Integrals> integrals = {};
  double distance = 0;  ///< the fall of -2 ln L that its gradient and the covariance still predict
};

struct Settings {
  bool fits = true;  ///< otherwise it stays at the start
  bool projects = false;
  int max_calls = 10000;
  Index starts = 0;  ///< random ones; without any, the fit starts from the model's values
  std::uint32_t seed = 0;
  std::vector<detail::ParameterRange> ranges = {};
  /// Told on every rank of the fit from each random start.
  std::function<void(Index start, Fit const& fit)> finished = [](Index, Fit const&) {};
};

struct Run {
  Measurement rate;
  double neg2lnL_start = 0;
  Fit best = {};  ///< one that converged, if any did
  Index best_start = 0;
  std::vector<detail::Attempt> attempts = {};
  std::vector<detail::Yield> yields = {};
  std::vector<detail::Projection> projections = {};
  Index calls = 0;
  double load_seconds = 0;
  double seconds = 0;  ///< of all that follows the loading
};

/// Collective.
Run analyse(runtime::Context const& context, Model const& model, std::vector<Sources> const& sources,
            Settings const& settings);

/// A parameter as AmpTools lists them: both parts of every amplitude's coefficient, shared or not, and then the others.
struct Listed {
  std::string name;
  int parameter;
};
std::vector<Listed> listed_parameters(Model const& model);

/// Two resonances, whose masses and widths float, in the decay of 3 GeV to three particles of 0.2 GeV.
struct DalitzBenchmark {
  /// There are a tenth as many data events, and the acceptance is perfect.
  explicit DalitzBenchmark(Index simulated_events);
  /// How far a fit ended from the resonances that made the data, in its own errors.
  [[nodiscard]] static runtime::Check check(minimize::Result const& result);

  Model model;
  std::vector<Sources> sources;
};

}  // namespace granary::amplitude
