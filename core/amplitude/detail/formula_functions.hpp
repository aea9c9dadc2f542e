// The functions that an amplitude's formula has beyond those of fit.
#pragma once

#include <functional>
#include <string>

#include "core/amplitude/detail/quantity.hpp"
#include "core/amplitude/detail/symbol.hpp"

namespace granary::amplitude::detail {

struct FunctionCall {
  std::string name;
  std::vector<Symbol> arguments;
  int particles;                      ///< of the reaction; 0 in a penalty
  std::vector<Quantity>& quantities;  ///< that the formula has asked for so far
};

struct FormulaFunction {
  std::size_t arguments;
  /// Throws InputError on a wrong argument.
  std::function<Symbol(FunctionCall const&)> value;
};

std::map<std::string, FormulaFunction> const& formula_functions();

}  // namespace granary::amplitude::detail
