#include "core/musr/host/theory.hpp"

namespace granary::musr {

std::span<TheoryFunction const> theory_functions() {
  static constexpr TheoryFunction table[] = {
      {"const", "c", 1, -1, false},
      {"asymmetry", "a", 1, -1, false},
      {"simplExpo", "se", 1},
      {"generExpo", "ge", 2},
      {"simpleGss", "sg", 1},
      {"statGssKT", "stg", 1},
      {"statGssKTLF", "sgktlf", 2},
      {"dynGssKTLF", "dgktlf", 3},
      {"statExpKT", "sekt", 1},
      {"statExpKTLF", "sektlf", 2},
      {"dynExpKTLF", "dektlf", 3},
      {"combiLGKT", "lgkt", 2},
      {"strKT", "skt", 2},
      {"spinGlass", "spg", 3},
      {"rdAnisoHf", "rahf", 2},
      {"abragam", "ab", 2},
      {"TFieldCos", "tf", 2, 0},
      {"internFld", "if", 5, 1},
      {"internFldGK", "ifgk", 5},
      {"internFldLL", "ifll", 5},
      {"bessel", "b", 2, 0},
      {"internBsl", "ib", 5, 1},
      {"skewedGss", "skg", 4, 0},
      {"staticNKZF", "snkzf", 2},
      {"staticNKTF", "snktf", 4, 0},
      {"dynamicNKZF", "dnkzf", 3},
      {"dynamicNKTF", "dnktf", 5, 0},
      {"muMinusExpTF", "mmsetf", 6, 4},
      {"polynom", "p", 2, -1, false},
  };
  return table;
}

}  // namespace granary::musr
