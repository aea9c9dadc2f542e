#pragma once

#include "core/fit/host/formula.hpp"

namespace granary::fit::detail {

/// Returns the number of the term that is the formula's value. `variables` are as in Form.
int parse(std::string const& text, std::vector<std::string> const& variables, std::vector<Formula::Term>& terms,
          std::vector<std::string>& parameters);

}  // namespace granary::fit::detail
