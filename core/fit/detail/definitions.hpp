// The functions that a formula may call.
#pragma once

#include <map>
#include <string>

#include "core/fit/detail/kubo_toyabe/relaxation.hpp"
#include "core/fit/host/function.hpp"

namespace granary::fit::detail {

/// A function of the device's, or a formula in which $1, $2, ... stand for the arguments.
struct Definition {
  std::size_t arguments;
  Function function;
  std::string_view formula = {};
  Relaxation relaxation = {};
};

inline Definition defined_as(std::size_t arguments, std::string_view text) {
  return {arguments, Function::none, text};
}

/// By their names in lower case. Those that begin with an underscore serve the others.
using Definitions = std::map<std::string, Definition>;

Definitions const& definitions();
/// The part of them that describes how a polarisation relaxes and precesses.
Definitions relaxation_functions();

}  // namespace granary::fit::detail
