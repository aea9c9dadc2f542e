// What a run of the Wilson solver is asked to do, and what comes of it.
#pragma once

#include <cstdint>
#include <granary/measurement.hpp>
#include <granary/wilson_settings.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace granary::wilson {

/// A point, to which 1 + width^2 / (4 steps) x (the covariant Laplacian) is applied `steps` times.
struct Source {
  Coordinates position{};
  double width = 0;
  Index steps = 0;
  int unsmeared = 3;  ///< the direction that the Laplacian leaves out, if it is one
};

/// A source has a column for each spin and colour.
inline constexpr int source_columns = 12;

/// The twelve solves for one source.
struct Task {
  std::string name;
  Source source;
  Action action;
  Inverter inverter;
};

/// A gauge field that is drawn instead of read; see `draw_links`.
struct Start {
  static constexpr double unit = 0, weak = 0.0223, disordered = std::numeric_limits<double>::infinity();

  double roughness = unit;
  std::uint32_t seed = 0;
};

struct Propagator {
  std::vector<Solved> solves;  ///< by 3 x spin + colour of the source
  int rhs_count = 1;           ///< solved together
  double seconds = 0;          ///< in the solver
  Measurement rate;            ///< of these solves
  std::vector<double> source_correlator;
  std::vector<double> pion_correlator;
  /// On request: this rank's sites, by sink spin, source spin, sink colour, source colour, real and imaginary part.
  std::vector<double> values;
};

}  // namespace granary::wilson
