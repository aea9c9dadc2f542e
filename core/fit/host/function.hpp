#pragma once

namespace granary::fit {

/// The functions that the device knows. Everything else in a formula is built from them, sums and products.
enum class Function {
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
  zero_for_nan,
  // These are only in programs; see Instruction.
  cos_and_sin,
  bell,
  quadrature_point,
  repeat,
  constant,
  // From here on, they take two arguments.
  pow,
  atan2,
  /// The real part of Faddeeva's function w(a + i b), for b >= 0, and its derivatives.
  faddeeva,
  faddeeva_by_a,
  faddeeva_by_b,
  // Of a time and a table.
  kubo_toyabe,
  kubo_toyabe_by_time,
  kubo_toyabe_by_frequency,
  kubo_toyabe_by_width,
  kubo_toyabe_by_hop,
};

constexpr bool takes_two_arguments(Function function) {
  return function >= Function::pow;
}

/// On the host, for all but those of a table or a program. Where the device has a method of its own, this has another.
double apply(Function function, double a, double b = 0);

}  // namespace granary::fit
