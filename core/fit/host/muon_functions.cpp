#include "core/fit/host/muon_functions.hpp"

namespace granary::fit {

// The names that begin with an underscore are in definitions.cpp.
std::span<TheoryFunction const> theory_functions() {
  static constexpr TheoryFunction table[] = {
      {"const", "c", 1, "$2", -1, false},
      {"asymmetry", "a", 1, "$2", -1, false},
      {"simplExpo", "se", 1, "exp(-$2 * $1)"},
      {"generExpo", "ge", 2, "_stretched($2 * $1, $3)"},
      {"simpleGss", "sg", 1, "exp(-($2 * $1)^2 / 2)"},
      {"statGssKT", "stg", 1, "1/3 + 2/3 * (1 - ($2 * $1)^2) * simpleGss($1, $2)"},
      {"statGssKTLF", "sgktlf", 2, "_static_gauss($1, _field($2, $3, 79.5775), _size($3), 0)"},
      {"dynGssKTLF", "dgktlf", 3,
       "(1 - _below($1, 0)) * _dynamic_gauss($1, _field($2, _size($3), 79.5775), _size($3), _size($4))"},
      {"statExpKT", "sekt", 1, "1/3 + 2/3 * (1 - $2 * $1) * exp(-$2 * $1)"},
      {"statExpKTLF", "sektlf", 2, "_static_lorentz($1, _field($2, $3, 159.1549), _size($3), 0)"},
      {"dynExpKTLF", "dektlf", 3, "_dynamic_lorentz($1, _field($2, _size($3), 159.1549), _size($3), _size($4))"},
      {"combiLGKT", "lgkt", 2, "1/3 + 2/3 * (1 - $2 * $1 - ($3 * $1)^2) * exp(-$2 * $1 - ($3 * $1)^2 / 2)"},
      {"strKT", "skt", 2, "1/3 + 2/3 * (1 - _below($3, 0.1)) * _stretched_dip($2 * $1, _if(_below($3, 0.1), 1, $3))"},
      {"spinGlass", "spg", 3, "_glass(abs(4 * $2^2 * (1 - $4) * $1 / $3) + 1e-200, $4 * ($2 * $1)^2)"},
      {"rdAnisoHf", "rahf", 2,
       "(1 - $2 * $1 / 2) * exp(-$2 * $1 / 2) / 6 + (1 - $2 * $1 / 4) * exp(-($2 + 2.44949 * $3) * $1 / 4) / 3"},
      {"abragam", "ab", 2, "exp(-$2^2 * _narrowed($1, $3))"},
      {"TFieldCos", "tf", 2, "cos(_angle($1, $2, $3))", 0},
      {"internFld", "if", 5, "$2 * cos(_angle($1, $3, $4)) * exp(-$5 * $1) + (1 - $2) * exp(-$6 * $1)", 1},
      {"internFldGK", "ifgk", 5,
       "$2 * _dipped($1, $3, $4^2 * $1, $4^2 * $1) * simpleGss($1, $4) + (1 - $2) * _stretched($5 * $1, $6)"},
      {"internFldLL", "ifll", 5, "$2 * _dipped($1, $3, $5, $4) * exp(-$4 * $1) + (1 - $2) * _stretched($5 * $1, $6)"},
      {"bessel", "b", 2, "j0(_angle($1, $2, $3))", 0},
      {"internBsl", "ib", 5, "$2 * j0(_angle($1, $3, $4)) * exp(-$5 * $1) + (1 - $2) * exp(-$6 * $1)", 1},
      {"skewedGss", "skg", 4,
       "(_half_gauss($1, _angle($1, $2, $3), _size($4), 1) + _half_gauss($1, _angle($1, $2, $3), _size($5), -1)) / "
       "(_size($4) + _size($5))",
       0},
      {"staticNKZF", "snkzf", 2, "_static_nk(($2 * _since_zero($1))^2, 1 + ($3 * $2 * _since_zero($1))^2)"},
      {"staticNKTF", "snktf", 4,
       "_if(_below($1, 0), 1, _nk(($4 * $1)^2 / 2, 1 + ($5 * $4 * $1)^2) * cos(_angle($1, $2, $3)))", 0},
      {"dynamicNKZF", "dnkzf", 3, "_dynamic_nk(2 * $2^2, $3, _since_zero($1), $4)"},
      {"dynamicNKTF", "dnktf", 5,
       "_if(_below($1, 0), 1, _dynamic_nk($4^2, $5, _since_zero($1), $6) * cos(_angle($1, $2, $3)))", 0},
      {"muMinusExpTF", "mmsetf", 6, "$2 * exp(-$1 / $3) * (1 + $4 * exp(-$5 * $1) * cos(_angle($1, $6, $7)))", 4},
      {"polynom", "p", 2, "", -1, false},
  };
  return table;
}

}  // namespace granary::fit
