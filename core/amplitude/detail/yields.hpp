#pragma once

#include "core/amplitude/detail/likelihood.hpp"

namespace granary::amplitude::detail {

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

/// "total" first.
std::vector<Yield> yields_of(Likelihood& likelihood, minimize::Result const& result);

}  // namespace granary::amplitude::detail
