#include "core/fit/detail/definitions.hpp"

#include <algorithm>

#include "core/fit/host/muon_functions.hpp"

namespace granary::fit::detail {
namespace {

using Definitions = std::map<std::string, Definition>;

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
      {"log10", {1, Function::none, "log($1) / log(10)"}},
      {"log2", {1, Function::none, "log($1) / log(2)"}},
      {"asinh", {1, Function::asinh}},
      {"acosh", {1, Function::none, "log($1 + sqrt($1^2 - 1))"}},
      {"atanh", {1, Function::none, "log((1 + $1) / (1 - $1)) / 2"}},
      {"step", {1, Function::none, "(1 + sign($1)) / 2"}},
      {"min", {2, Function::none, "step($2 - $1) * $1 + step($1 - $2) * $2"}},
      {"max", {2, Function::none, "step($1 - $2) * $1 + step($2 - $1) * $2"}},
      {"gauss", {3, Function::none, "exp(-(($1 - $2) / $3)^2 / 2)"}},
      {"lorentz", {3, Function::none, "1 / (1 + (($1 - $2) / $3)^2)"}},
      {"normal", {3, Function::none, "gauss($1, $2, $3) / (abs($3) * sqrt(2 * pi))"}},
      {"cauchy", {3, Function::none, "lorentz($1, $2, $3) / (abs($3) * pi)"}},
      {"pseudovoigt", {4, Function::none, "$4 * lorentz($1, $2, $3) + (1 - $4) * exp(-log(2) * (($1 - $2) / $3)^2)"}},
      {"floor", {1, Function::floor}},
      {"j0", {1, Function::j0}},
      {"dawson", {1, Function::dawson}},
  };
}

// A choice is a sum of both alternatives, one of them times 0. So each must stay finite, with its derivatives, where it
// is not chosen, and gets harmless arguments there.
Definitions helpers() {
  auto const formula = [](std::size_t arguments, std::string_view text) {
    return Definition{arguments, Function::none, text};
  };
  return {
      {"_positive", {1, Function::positive}},
      {"_below", formula(2, "_positive($2 - $1)")},
      {"_if", formula(3, "$1 * $2 + (1 - $1) * $3")},
      {"_since_zero", formula(1, "$1 * (1 - _below($1, 0))")},
      // abs, with a slope of 1 at 0, so that a rate can leave a limit of 0.
      {"_size", formula(1, "$1 * (1 - 2 * _below($1, 0))")},
      {"_has_no_power", formula(2, "_below($1, 0) * _below(floor($2), $2)")},
      // As in the FUNCTIONS block of a .msr file.
      {"_msr_ln", formula(1, "log(abs($1))")},
      {"_msr_log", formula(1, "log10(abs($1))")},
      {"_msr_sqrt", formula(1, "sqrt(abs($1))")},
      {"_msr_pow", formula(2, "pow($1 * (1 - 2 * _has_no_power($1, $2)), $2)")},
      // The asymmetry $1 as detectors with the efficiency ratio $2 and the asymmetry ratio $3 show it.
      {"_detected", formula(3, "(($2 * $3 + 1) * $1 - ($2 - 1)) / (($2 + 1) - ($2 * $3 - 1) * $1)")},

      {"_angle", formula(3, "2 * pi * $3 * $1 + $2 * pi / 180")},
      {"_stretched", formula(2, "(1 - _has_no_power($1, $2)) * exp(-pow($1 * (1 - 2 * _has_no_power($1, $2)), $2))")},
      {"_stretched_dip", formula(2, "(1 - $1^$2) * exp(-$1^$2 / $2)")},
      {"_glass", formula(2, "exp(-sqrt($1)) / 3 + 2/3 * (1 - $2 / sqrt($1 + $2)) * exp(-sqrt($1 + $2))")},
      // (exp(-r t) - 1 + r t) / r^2, by its series where that would cancel.
      {"_narrowed", formula(2, "$1^2 * _narrowing($2 * $1, _below(abs($2 * $1), 0.05))")},
      {"_narrowing", formula(2, "_if($2, _narrowing_series($1), (exp(-$1 - $2) - 1 + $1 + $2) / ($1 + $2)^2)")},
      {"_narrowing_series",
       formula(1, "1/2 - $1 * (1/6 - $1 * (1/24 - $1 * (1/120 - $1 * (1/720 - $1 * (1/5040 - $1 / 40320)))))")},
      // cos(w t) - a sin(w t) / w for the frequency $2 and a = $3; below 10 kHz, 1 - $4 t.
      {"_dipped",
       formula(4, "_if(_below($2, 0.01), 1 - $4 * $1, _dip($1, 2 * pi * _if(_below($2, 0.01), 1, $2), $3))")},
      {"_dip", formula(3, "cos($2 * $1) - $3 / $2 * sin($2 * $1)")},
      {"_half_gauss",
       formula(4, "$3 * (cos($2) * simpleGss($1, $3) + $4 * sin($2) * 2 / sqrt(pi) * dawson($3 * $1 / sqrt(2)))")},
      {"_nk", formula(2, "exp(-$1 / $2) / sqrt($2)")},
      {"_static_nk", formula(2, "1/3 + 2/3 * (1 - $1 / $2) / $2 * _nk($1 / 2, $2)")},
      {"_dynamic_nk", formula(4, "_spread_nk($1 * _narrowed($3, $4 * (1 - _below($4, 1e-6))), $2)")},
      {"_spread_nk", formula(2, "_nk($1, 1 + 2 * $2^2 * $1)")},
      // A longitudinal field counts as none below 20 kHz, or where the width is more than $3 times its frequency.
      {"_field", formula(3, "$1 * (1 - _below($1, 0.02)) * (1 - _below($3 * $1, $2))")},
      {"_static_gauss", {4, Function::kubo_toyabe, {}, Relaxation::static_gauss}},
      {"_static_lorentz", {4, Function::kubo_toyabe, {}, Relaxation::static_lorentz}},
      {"_dynamic_gauss", {4, Function::kubo_toyabe, {}, Relaxation::dynamic_gauss}},
      {"_dynamic_lorentz", {4, Function::kubo_toyabe, {}, Relaxation::dynamic_lorentz}},
  };
}

}  // namespace

Definitions const& definitions() {
  static Definitions const table = [] {
    Definitions all = general();
    all.merge(helpers());
    for (auto const& function : theory_functions()) {
      std::string name(function.name);
      std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) { return std::tolower(c); });
      all.try_emplace(name, Definition{function.arguments + std::size_t{1}, Function::none, function.formula});
    }
    return all;
  }();
  return table;
}

}  // namespace granary::fit::detail
