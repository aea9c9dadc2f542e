// The relaxation and precession functions of spin spectroscopy, under the names that musrfit gave them.
// $1 is the time in microseconds.
#include "core/fit/detail/definitions.hpp"

namespace granary::fit::detail {

Definitions relaxation_functions() {
  return {
      {"const", defined_as(2, "$2")},
      {"asymmetry", defined_as(2, "$2")},
      {"simplexpo", defined_as(2, "exp(-$2 * $1)")},
      {"generexpo", defined_as(3, "_stretched($2 * $1, $3)")},
      {"simplegss", defined_as(2, "exp(-($2 * $1)^2 / 2)")},
      {"statgsskt", defined_as(2, "1/3 + 2/3 * (1 - ($2 * $1)^2) * simpleGss($1, $2)")},
      {"statgssktlf", defined_as(3, "_static_gauss($1, _field($2, $3, 79.5775), _size($3), 0)")},
      {"dyngssktlf",
       defined_as(4, "(1 - _below($1, 0)) * _dynamic_gauss($1, _field($2, _size($3), 79.5775), _size($3), _size($4))")},
      {"statexpkt", defined_as(2, "1/3 + 2/3 * (1 - $2 * $1) * exp(-$2 * $1)")},
      {"statexpktlf", defined_as(3, "_static_lorentz($1, _field($2, $3, 159.1549), _size($3), 0)")},
      {"dynexpktlf", defined_as(4, "_dynamic_lorentz($1, _field($2, _size($3), 159.1549), _size($3), _size($4))")},
      {"combilgkt", defined_as(3, "1/3 + 2/3 * (1 - $2 * $1 - ($3 * $1)^2) * exp(-$2 * $1 - ($3 * $1)^2 / 2)")},
      {"strkt",
       defined_as(3, "1/3 + 2/3 * (1 - _below($3, 0.1)) * _stretched_dip($2 * $1, _if(_below($3, 0.1), 1, $3))")},
      {"spinglass", defined_as(4, "_glass(abs(4 * $2^2 * (1 - $4) * $1 / $3) + 1e-200, $4 * ($2 * $1)^2)")},
      {"rdanisohf",
       defined_as(
           3,
           "(1 - $2 * $1 / 2) * exp(-$2 * $1 / 2) / 6 + (1 - $2 * $1 / 4) * exp(-($2 + 2.44949 * $3) * $1 / 4) / 3")},
      {"abragam", defined_as(3, "exp(-$2^2 * _narrowed($1, $3))")},
      {"tfieldcos", defined_as(3, "cos(_angle($1, $2, $3))")},
      {"internfld", defined_as(6, "$2 * cos(_angle($1, $3, $4)) * exp(-$5 * $1) + (1 - $2) * exp(-$6 * $1)")},
      {"internfldgk",
       defined_as(
           6, "$2 * _dipped($1, $3, $4^2 * $1, $4^2 * $1) * simpleGss($1, $4) + (1 - $2) * _stretched($5 * $1, $6)")},
      {"internfldll",
       defined_as(6, "$2 * _dipped($1, $3, $5, $4) * exp(-$4 * $1) + (1 - $2) * _stretched($5 * $1, $6)")},
      {"bessel", defined_as(3, "j0(_angle($1, $2, $3))")},
      {"internbsl", defined_as(6, "$2 * j0(_angle($1, $3, $4)) * exp(-$5 * $1) + (1 - $2) * exp(-$6 * $1)")},
      {"skewedgss",
       defined_as(
           5,
           "(_half_gauss($1, _angle($1, $2, $3), _size($4), 1) + _half_gauss($1, _angle($1, $2, $3), _size($5), -1)) / "
           "(_size($4) + _size($5))")},
      {"staticnkzf", defined_as(3, "_static_nk(($2 * _since_zero($1))^2, 1 + ($3 * $2 * _since_zero($1))^2)")},
      {"staticnktf",
       defined_as(5, "_if(_below($1, 0), 1, _nk(($4 * $1)^2 / 2, 1 + ($5 * $4 * $1)^2) * cos(_angle($1, $2, $3)))")},
      {"dynamicnkzf", defined_as(4, "_dynamic_nk(2 * $2^2, $3, _since_zero($1), $4)")},
      {"dynamicnktf",
       defined_as(6, "_if(_below($1, 0), 1, _dynamic_nk($4^2, $5, _since_zero($1), $6) * cos(_angle($1, $2, $3)))")},
      {"muminusexptf", defined_as(7, "$2 * exp(-$1 / $3) * (1 + $4 * exp(-$5 * $1) * cos(_angle($1, $6, $7)))")},
      {"polynom", defined_as(3, "")},  // of any degree, so the parser builds it

      // Their parts.
      {"_angle", defined_as(3, "2 * pi * $3 * $1 + $2 * pi / 180")},
      {"_stretched",
       defined_as(2, "(1 - _has_no_power($1, $2)) * exp(-pow($1 * (1 - 2 * _has_no_power($1, $2)), $2))")},
      {"_stretched_dip", defined_as(2, "(1 - $1^$2) * exp(-$1^$2 / $2)")},
      {"_glass", defined_as(2, "exp(-sqrt($1)) / 3 + 2/3 * (1 - $2 / sqrt($1 + $2)) * exp(-sqrt($1 + $2))")},
      // (exp(-r t) - 1 + r t) / r^2, by its series where that would cancel.
      {"_narrowed", defined_as(2, "$1^2 * _narrowing($2 * $1, _below(abs($2 * $1), 0.05))")},
      {"_narrowing", defined_as(2, "_if($2, _narrowing_series($1), (exp(-$1 - $2) - 1 + $1 + $2) / ($1 + $2)^2)")},
      {"_narrowing_series",
       defined_as(1, "1/2 - $1 * (1/6 - $1 * (1/24 - $1 * (1/120 - $1 * (1/720 - $1 * (1/5040 - $1 / 40320)))))")},
      // cos(w t) - a sin(w t) / w for the frequency $2 and a = $3; below 10 kHz, 1 - $4 t.
      {"_dipped",
       defined_as(4, "_if(_below($2, 0.01), 1 - $4 * $1, _dip($1, 2 * pi * _if(_below($2, 0.01), 1, $2), $3))")},
      {"_dip", defined_as(3, "cos($2 * $1) - $3 / $2 * sin($2 * $1)")},
      {"_half_gauss",
       defined_as(4, "$3 * (cos($2) * simpleGss($1, $3) + $4 * sin($2) * 2 / sqrt(pi) * dawson($3 * $1 / sqrt(2)))")},
      {"_nk", defined_as(2, "exp(-$1 / $2) / sqrt($2)")},
      {"_static_nk", defined_as(2, "1/3 + 2/3 * (1 - $1 / $2) / $2 * _nk($1 / 2, $2)")},
      {"_dynamic_nk", defined_as(4, "_spread_nk($1 * _narrowed($3, $4 * (1 - _below($4, 1e-6))), $2)")},
      {"_spread_nk", defined_as(2, "_nk($1, 1 + 2 * $2^2 * $1)")},
      // A longitudinal field counts as none below 20 kHz, or where the width is more than $3 times its frequency.
      {"_field", defined_as(3, "$1 * (1 - _below($1, 0.02)) * (1 - _below($3 * $1, $2))")},
      {"_static_gauss", {4, Function::kubo_toyabe, {}, Relaxation::static_gauss}},
      {"_static_lorentz", {4, Function::kubo_toyabe, {}, Relaxation::static_lorentz}},
      {"_dynamic_gauss", {4, Function::kubo_toyabe, {}, Relaxation::dynamic_gauss}},
      {"_dynamic_lorentz", {4, Function::kubo_toyabe, {}, Relaxation::dynamic_lorentz}},

      // Formulas that were made from .msr files are stored with these names, so they must stay.
      {"_msr_ln", defined_as(1, "log(abs($1))")},
      {"_msr_log", defined_as(1, "log10(abs($1))")},
      {"_msr_sqrt", defined_as(1, "sqrt(abs($1))")},
      {"_msr_pow", defined_as(2, "pow($1 * (1 - 2 * _has_no_power($1, $2)), $2)")},
      // The asymmetry $1 as detectors with the efficiency ratio $2 and the asymmetry ratio $3 show it.
      {"_detected", defined_as(3, "(($2 * $3 + 1) * $1 - ($2 - 1)) / (($2 + 1) - ($2 * $3 - 1) * $1)")},
      // Half the difference between what they show for the two helicities of a beta-NMR beam.
      {"_helicities", defined_as(3, "(_detected($1, $2, $3) - _detected(-$1, $2, $3)) / 2")},
  };
}

}  // namespace granary::fit::detail
