#include "core/fit/detail/definitions.hpp"

namespace granary::fit::detail {
namespace {

Definitions general() {
  return {
      {"exp", {1, Function::exp}},
      {"log", {1, Function::log}},
      {"ln", {1, Function::log}},
      {"sqrt", {1, Function::sqrt}},
      {"sin", {1, Function::sin}},
      {"cos", {1, Function::cos}},
      {"tan", {1, Function::tan}},
      {"asin", {1, Function::asin}},
      {"acos", {1, Function::acos}},
      {"atan", {1, Function::atan}},
      {"arcsin", {1, Function::asin}},
      {"arccos", {1, Function::acos}},
      {"arctan", {1, Function::atan}},
      {"sinh", {1, Function::sinh}},
      {"cosh", {1, Function::cosh}},
      {"tanh", {1, Function::tanh}},
      {"erf", {1, Function::erf}},
      {"erfc", {1, Function::erfc}},
      {"abs", {1, Function::abs}},
      {"sign", {1, Function::sign}},
      {"pow", {2, Function::pow}},
      {"atan2", {2, Function::atan2}},
      {"log10", defined_as(1, "log($1) / log(10)")},
      {"log2", defined_as(1, "log($1) / log(2)")},
      {"asinh", {1, Function::asinh}},
      {"acosh", defined_as(1, "log($1 + sqrt($1^2 - 1))")},
      {"atanh", defined_as(1, "log((1 + $1) / (1 - $1)) / 2")},
      {"step", defined_as(1, "(1 + sign($1)) / 2")},
      {"min", defined_as(2, "step($2 - $1) * $1 + step($1 - $2) * $2")},
      {"max", defined_as(2, "step($1 - $2) * $1 + step($2 - $1) * $2")},
      {"gauss", defined_as(3, "exp(-(($1 - $2) / $3)^2 / 2)")},
      {"lorentz", defined_as(3, "1 / (1 + (($1 - $2) / $3)^2)")},
      {"normal", defined_as(3, "gauss($1, $2, $3) / (abs($3) * sqrt(2 * pi))")},
      {"cauchy", defined_as(3, "lorentz($1, $2, $3) / (abs($3) * pi)")},
      {"pseudovoigt", defined_as(4, "$4 * lorentz($1, $2, $3) + (1 - $4) * exp(-log(2) * (($1 - $2) / $3)^2)")},
      {"floor", {1, Function::floor}},
      {"j0", {1, Function::j0}},
      {"dawson", {1, Function::dawson}},
      {"erfcx", defined_as(1, "_reflected(_below($1, 0), _faddeeva(0, _size($1)), $1^2)")},
      // It is undefined for a negative half width, so that the minimiser takes 0 for a limit.
      {"voigt", defined_as(4, "_voigt($1 - $2, sqrt(2 * $3^2 + 1e-16 * $4^2), _size($4)) / (1 - _below($4, 0))")},
      {"expgauss", defined_as(4, "_decay(sign($4) * ($1 - $2) / abs($3), abs($3 / $4)) / (2 * abs($4))")},
  };
}

// A choice is a sum of both alternatives, one of them times 0. So each must stay finite, with its derivatives, where it
// is not chosen, and gets harmless arguments there.
Definitions helpers() {
  return {
      {"_positive", {1, Function::positive}},
      {"_below", defined_as(2, "_positive($2 - $1)")},
      {"_if", defined_as(3, "$1 * $2 + (1 - $1) * $3")},
      {"_since_zero", defined_as(1, "$1 * (1 - _below($1, 0))")},
      // abs, with a slope of 1 at 0, so that a rate can leave a limit of 0.
      {"_size", defined_as(1, "$1 * (1 - 2 * _below($1, 0))")},
      {"_has_no_power", defined_as(2, "_below($1, 0) * _below(floor($2), $2)")},
      {"_faddeeva", {2, Function::faddeeva}},
      // $2, or for a negative argument of erfc, where $1 is 1: 2 exp($3) - $2.
      {"_reflected", defined_as(3, "(1 - 2 * $1) * $2 + 2 * $1 * exp($1 * $3)")},
      // Of the distance, sqrt(2) sigma and the half width. A sigma of 0 gets a width that changes no digit.
      {"_voigt", defined_as(3, "_faddeeva($1 / $2, $3 / $2) / ($2 * sqrt(pi))")},
      // exp($2^2 / 2 - $1 $2) erfc(($2 - $1) / sqrt(2)), without a factor that overflows.
      {"_decay", defined_as(2,
                            "_reflected(_below($2, $1), exp(-$1^2 / 2) * _faddeeva(0, _size($2 - $1) / sqrt(2)), "
                            "$2 * ($2 / 2 - $1))")},
  };
}

}  // namespace

Definitions const& definitions() {
  static Definitions const table = [] {
    Definitions all = general();
    all.merge(helpers());
    all.merge(relaxation_functions());
    return all;
  }();
  return table;
}

}  // namespace granary::fit::detail
