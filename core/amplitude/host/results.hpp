// What comes of an amplitude fit.
#pragma once

#include <cstdint>
#include <granary/amplitude_model.hpp>
#include <span>

namespace granary::amplitude {

struct Fit {
  minimize::Result result;
  std::vector<double> by_reaction = {};  ///< -2 ln L without the priors and other penalties
  std::vector<Integrals> integrals = {};
  double distance = 0;  ///< the fall of -2 ln L that its gradient and the covariance still predict
};

struct Estimate {
  double value = 0;
  double error = 0;
  double error_at_fixed_shapes = 0;  ///< as AmpTools gives it: blind to how the integrals depend on floating shapes
};

/// Of one amplitude alone, or of all.
struct Yield {
  std::string name;
  Estimate corrected;  ///< for the acceptance
  Estimate detected;
  Estimate fraction;  ///< of the corrected total
};

/// Of the amplitudes that have one name and one coefficient, in all sums and reactions together.
struct WaveYield {
  std::string name;
  Estimate corrected;
  Estimate fraction;
};

/// The fit of a bootstrap replica.
struct Replica {
  std::uint32_t seed;
  double neg2lnL;
  std::string failure;  ///< empty if it converged
  std::vector<double> values;
  std::vector<Yield> yields;
  std::vector<WaveYield> waves;
};

/// Over all data events, the extremes of the mass of the produced system.
struct Masses {
  double low = 0, high = 0;
};

/// The distribution of the mass of some particles.
struct Projection {
  std::string title;
  std::vector<double> edges, data, data_error;
  std::vector<double> fit;         ///< the accepted events, weighted by their intensity, and the background
  std::vector<double> background;  ///< empty if there is none
};

/// The fit from one random start.
struct Attempt {
  double neg2lnL;
  std::string failure;  ///< empty if it converged
};

struct Minimum {
  double neg2lnL;
  std::vector<Index> starts;  ///< that found it, to within 0.001
};

/// The lowest first.
std::vector<Minimum> rank_minima(std::span<Attempt const> attempts);

}  // namespace granary::amplitude
