// From the flags --start, --fix, --limit, --constrain and --each to a fit's parameters.
#pragma once

#include "apps/cli/flag.hpp"
#include "core/fit/host/problem.hpp"

namespace granary::app {

struct ParameterFlags {
  Flag::Words start;      ///< a=1
  Flag::Words fix;        ///< a, or a=1
  Flag::Words limit;      ///< a=0:1, with either end left out
  Flag::Words each;       ///< a, which becomes a_0, a_1, ...
  Flag::Words constrain;  ///< a=MEAN:SIGMA

  [[nodiscard]] bool gives_value(std::string const& name) const;
};

/// Sets the problem's parameters and its sets' maps. The parameters that it has already, from an earlier output, hold
/// where the flags are silent.
void set_parameters(fit::Problem& problem, ParameterFlags const& flags);

}  // namespace granary::app
