#pragma once

#include <cstdint>

namespace granary::fit {

/// The functions that the device knows. Everything else in a formula is built from them, sums and products.
enum class Function : std::uint8_t {
  none,
  exp,
  log,
  reciprocal,
  sqrt,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  erf,
  erfc,
  abs,
  sign,
  positive,  ///< 1 above 0, else 0
  floor,
  j0,
  j1,  ///< only as a derivative
  dawson,
  /// Only in programs: the cosine, and the sine into a second slot.
  cos_and_sin,
  // From here on, they take two arguments.
  pow,
  atan2,
  // Of a time and a table.
  kubo_toyabe,
  kubo_toyabe_by_time,
  kubo_toyabe_by_frequency,
  kubo_toyabe_by_width,
  kubo_toyabe_by_hop,
};

/// On the host, for all but those of a table.
double apply(Function function, double a, double b = 0);

}  // namespace granary::fit
