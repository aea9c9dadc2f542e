// What a run of the Wilson solver is asked to do, and what comes of it.
#pragma once

#include <granary/measurement.hpp>
#include <granary/wilson_settings.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/wilson/host/links.hpp"

namespace granary::wilson {

/// Each site gets the value from `length` sites up along a direction, carried along the links.
struct Displacement {
  int length = 0;
  int direction = 0;
  bool first = false;  ///< before the Gaussian smearing, instead of after it
};

/// Gaussian: 1 + width^2 / (4 steps) x (the covariant Laplacian), applied `steps` times.
struct Smearing {
  double width = 0;
  Index steps = 0;
  int unsmeared = 3;  ///< the direction that the Laplacian leaves out, if it is one
  Displacement displacement = {};
  LinkRecipe links = {};

  [[nodiscard]] bool is_idle() const { return steps == 0 && displacement.length == 0; }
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
  LinkRecipe links = {};  ///< of the action
};

/// This rank's sites of a propagator, or of a source with as many columns.
struct QuarkField {
  std::shared_ptr<void> numbers;   ///< where the device can reach them; only a Driver can read them
  std::vector<double> correlator;  ///< the sum of |S|^2 over each slice across the source's `decay`
};

/// How to solve a task, and what to keep of it.
struct Request {
  std::optional<int> rhs_count = std::nullopt;  ///< worked on together; by default as many as fit
  bool values = false;
  bool field = false;
  std::string title = "solving";                       ///< for the progress
  std::shared_ptr<QuarkField const> source = nullptr;  ///< instead of the one that the task describes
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

}  // namespace granary::wilson
