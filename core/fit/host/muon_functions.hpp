// The theory functions of muon spin spectroscopy, under musrfit's names.
#pragma once

#include <span>
#include <string_view>

namespace granary::fit {

struct TheoryFunction {
  std::string_view name;
  std::string_view short_name;
  int arguments;  ///< after the time; for polynom, the least
  /// $1 is the time, in microseconds, and $2, $3, ... are the arguments. Empty for polynom.
  std::string_view formula;
  int phase = -1;  ///< which argument, from 0, is a phase in degrees
  bool takes_shift = true;
};

std::span<TheoryFunction const> theory_functions();

}  // namespace granary::fit
