// Which keywords, classes and readers a cfg may have.
#pragma once

#include <array>

#include "io/amplitude/cfg_lines.hpp"

namespace granary::io::amptools {

/// In the order of the roles.
inline constexpr std::array sample_keywords{"data", "bkgnd", "accmc", "genmc"};

/// Whether it is one of the language's own, in lower case.
bool is_keyword(std::string const& word);

/// Checks the numbers of arguments, and puts the keywords of the language into lower case. One error names all the
/// keywords, classes and readers that granary lacks.
void check_syntax(std::vector<Line>& lines);

}  // namespace granary::io::amptools
