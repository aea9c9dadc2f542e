// A formula that is only parsed, for a caller that has functions of its own and gives the terms their meaning.
#pragma once

#include "core/fit/host/formula.hpp"

namespace granary::fit {

struct Expression {
  /// Of one of the caller's functions.
  struct Call {
    std::string name;
    std::vector<int> arguments;  ///< terms
  };
  /// The caller's functions, in lower case, with their numbers of arguments. They hide the usual ones.
  using Functions = std::map<std::string, std::size_t>;

  /// Throws InputError, pointing at the place.
  Expression(std::string const& text, Functions const& functions);

  /// One of the kind `variable` is a call, and a `parameter` is any plain name, even x.
  std::vector<Formula::Term> terms;
  std::vector<std::string> names;
  std::vector<Call> calls;
  int root = 0;
};

}  // namespace granary::fit
