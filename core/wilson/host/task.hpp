// What a run of the Wilson solver is asked to do, and what comes of it.
#pragma once

#include <cstdint>
#include <granary/measurement.hpp>
#include <granary/wilson_settings.hpp>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/wilson/host/momenta.hpp"

namespace granary::wilson {

/// Gaussian: 1 + width^2 / (4 steps) x (the covariant Laplacian), applied `steps` times.
struct Smearing {
  double width = 0;
  Index steps = 0;
  int unsmeared = 3;  ///< the direction that the Laplacian leaves out, if it is one
};

struct Source {
  Coordinates position{};
  Smearing smearing;
  int decay = 3;  ///< the direction along which hadrons are followed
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

/// This rank's sites of a propagator. They wait on the host for the hadrons, and leave the device to the solver.
struct QuarkField {
  /// By 3 x spin + colour of the source; then by site, sink spin, sink colour, real and imaginary part.
  std::array<std::vector<double>, source_columns> columns;
  std::vector<double> correlator;  ///< the sum of |S|^2 over each slice across the source's `decay`
};

/// How to solve a task, and what to keep of it.
struct Request {
  std::optional<int> rhs_count = std::nullopt;  ///< worked on together; by default as many as fit
  bool values = false;
  bool field = false;
  std::string title = "solving";  ///< for the progress
};

struct Propagator {
  /// By 3 x spin + colour of the source. After a hopeless solve, no further ones are begun.
  std::vector<Solved> solves;
  int rhs_count = 1;   ///< solved together
  double seconds = 0;  ///< in the solver
  Measurement rate;    ///< of these solves
  std::vector<double> source_correlator;

  // The rest is empty unless the solves have given something like a solution.
  std::vector<double> pion_correlator;
  std::vector<double> correlator_errors;  ///< relative to each entry; a rough estimate from that slice's residual
  /// On request: this rank's sites, by sink spin, source spin, sink colour, source colour, real and imaginary part.
  std::vector<double> values;
  std::shared_ptr<QuarkField const> field;  ///< on request
};

/// One for each product of gamma matrices.
inline constexpr int meson_count = 16;

struct Mesons {
  std::vector<Momentum> momenta;
  Index slices = 0;
  std::vector<double> values = {};  ///< by gamma, momentum, distance from the source, real and imaginary part

  /// Of a real part.
  [[nodiscard]] Index index(Index gamma, Index momentum, Index distance) const {
    return 2 * ((gamma * std::ssize(momenta) + momentum) * slices + distance);
  }
};

}  // namespace granary::wilson
