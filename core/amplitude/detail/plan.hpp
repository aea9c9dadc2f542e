// A reaction whose factors have been checked and shared, and whose amplitudes know their orderings.
#pragma once

#include <set>

#include "core/amplitude/detail/bound_factor.hpp"

namespace granary::amplitude::detail {

/// Places among a reaction's amplitudes. Those of one inner list interfere.
using Sums = std::vector<std::vector<int>>;

struct Plan {
  /// A fixed parameter has become a number in all of these.
  struct Wave {
    std::vector<int> factors;  ///< places among the shapes
    std::vector<Ordering> orderings;
    Value scale, re, im;
    bool floats = false;  ///< whether a shape does

    /// The scale times V.
    [[nodiscard]] std::complex<double> coefficient(std::span<double const> values) const {
      return scale.at(values) * std::complex(re.at(values), im.at(values));
    }
  };

  /// Throws InputError. The reaction must outlive it.
  Plan(Model const& model, Reaction const& reaction);

  /// Those with a floating shape, or those without.
  [[nodiscard]] Sums sums_that(bool floats) const;

  Reaction const* reaction;
  std::vector<BoundFactor> shapes;  ///< each different factor once
  std::vector<Wave> waves;          ///< one for each amplitude
  Sums sums;
  std::set<int> shape_parameters;
};

bool is_floating(BoundFactor const& shape);

/// Of all reactions. Throws InputError.
std::vector<Plan> plans_of(Model const& model);

/// Coherent sums that share coefficients, none of which is held. No data can tell their overall phase.
struct TurningSums {
  std::vector<std::string> sums;  ///< as reaction::sum
  std::set<int> coefficients;
};
std::vector<TurningSums> turning_sums(Model const& model);

/// The name of one such sum; empty if there is none.
std::string sum_with_free_phase(Model const& model);

}  // namespace granary::amplitude::detail
