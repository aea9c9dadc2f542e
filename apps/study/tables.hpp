// A study's tables, the same for the terminal, Markdown and HTML. A table that does not apply has no rows.
#pragma once

#include "apps/study/gate.hpp"
#include "apps/text/table.hpp"

namespace granary::app {

Table files_table(Study const& study);
/// `marks` are the gate's words on single rates.
Table rates_table(Study const& study, std::map<Gate::Place, std::string> const& marks = {});
Table node_totals_table(Study const& study);
Table energy_table(Study const& study);
Table break_even_table(Study const& study);
Table roofline_table(Study const& study);
Table differences_table(Study const& study);

/// "one rank" or "all ranks".
std::string scope_text(Figure const& figure);
/// As in "169x", "34.0x" or "0.26x"; empty for NaN.
std::string speedup_text(double speedup);

}  // namespace granary::app
