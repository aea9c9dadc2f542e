#pragma once

#include "core/amplitude/detail/likelihood.hpp"

namespace granary::amplitude::detail {

/// The distribution of the mass of some particles.
struct Projection {
  std::string title;
  std::vector<double> edges, data, data_error;
  std::vector<double> fit;         ///< the accepted events, weighted by their intensity, and the background
  std::vector<double> background;  ///< empty if there is none
};

/// For each pair of final particles and, if there are over three, for all but the first. None for a reaction that has
/// no simulated events.
std::vector<Projection> project(Likelihood& likelihood, std::span<double const> values);

}  // namespace granary::amplitude::detail
