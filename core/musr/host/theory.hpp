// What the THEORY block of a .msr file knows of its functions. fit's formulas have them all, under the same names.
#pragma once

#include <span>
#include <string_view>

namespace granary::musr {

struct TheoryFunction {
  std::string_view name;
  std::string_view short_name;
  int arguments;            ///< after the time; for polynom, the least
  int phase = -1;           ///< which argument, from 0, is a phase in degrees
  bool takes_shift = true;  ///< whether one more argument shifts the time
};

std::span<TheoryFunction const> theory_functions();

/// Its arguments follow a library and a class.
inline constexpr TheoryFunction user_function{"userFcn", "u", 0, -1, false};

}  // namespace granary::musr
