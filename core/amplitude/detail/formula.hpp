// A factor that a cfg gives as a formula. docs/amplitude-formulas.md has the language. Free of Kokkos headers.
#pragma once

#include "core/amplitude/detail/bound_factor.hpp"
#include "core/amplitude/detail/graph.hpp"

namespace granary::amplitude::detail {

struct Formula {
  Graph graph;
  std::vector<Quantity> quantities;  ///< each is four of the graph's
  /// The nodes of the real and imaginary parts: of the value, and then of its slope by each parameter.
  std::vector<int> outputs;
};

/// The result's `values` are the formula's parameters. Throws InputError, with the factor's place.
BoundFactor bind_formula(Factor const& factor, int particles);

}  // namespace granary::amplitude::detail
