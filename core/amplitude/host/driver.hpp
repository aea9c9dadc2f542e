// Loads a model's events, fits it, and times and verifies its likelihood.
#pragma once

#include <array>
#include <cstdint>

#include "core/amplitude/host/model.hpp"
#include "core/amplitude/host/results.hpp"
#include "core/amplitude/host/source.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::amplitude {

/// Random starts draw this parameter evenly between the two values.
struct ParameterRange {
  int parameter;
  double low, high;
};

/// Random starts draw these together, as a vector meson's spin-density matrix. The places of its elements among the
/// parameters are in the order of TwoPiAngles' arguments, and negative for those that do not float.
using DensityMatrixPlaces = std::array<int, 9>;

/// A fit for each value, with the parameter held there.
struct Scan {
  int parameter;
  std::vector<double> values;
};

struct Settings {
  bool fits = true;  ///< otherwise it stays at the start
  bool projects = false;
  int max_calls = 10000;
  Index starts = 0;  ///< random ones; without any, the fit starts from the model's values
  std::uint32_t seed = 0;
  std::vector<ParameterRange> ranges = {};
  std::optional<DensityMatrixPlaces> density_matrix = {};
  std::optional<Scan> scan = {};  ///< in the place of random starts
  bool minos = false;
  Index replicas = 0;  ///< of the bootstrap; the k-th has the seed + k
  bool finds_masses = false;
  /// Told on every rank before MINOS and the bootstrap.
  std::function<void()> has_result = [] {};
  /// Told on every rank of the fit from each random start, or at each point of the scan.
  std::function<void(Index start, Fit const& fit)> finished = [](Index, Fit const&) {};
};

struct Run {
  Measurement rate;
  double neg2lnL_start = 0;
  Fit best = {};  ///< one that converged, if any did
  Index best_start = 0;
  std::vector<Attempt> attempts = {};  ///< the random starts, or the points of the scan, that finished
  int stop_signal = 0;                 ///< that cut the work short, once there was a fit to keep
  std::vector<Yield> yields = {};
  std::vector<WaveYield> waves = {};
  std::vector<minimize::Interval> minos = {};  ///< of the model's parameters, as far as they were reached
  std::vector<Replica> replicas = {};
  Masses masses = {};
  std::vector<Projection> projections = {};
  Index calls = 0;
  double load_seconds = 0;
  double seconds = 0;  ///< of all that follows the loading
};

/// Collective.
Run analyse(runtime::Context const& context, Model model, std::vector<Sources> const& sources,
            Settings const& settings);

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
