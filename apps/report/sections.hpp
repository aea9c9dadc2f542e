// The parts of the report. Each adds its sections to the page, and its sentences to the verdict.
#pragma once

#include "apps/report/page.hpp"
#include "apps/study/study.hpp"

namespace granary::app::report {

// summary.cpp

/// What to call each file in a sentence: its device if that tells them apart, else its path.
std::vector<std::string> machine_names(Study const& study);
/// For each kernel's rate that the base and the file both have, the row of its last or largest size.
std::vector<Comparison const*> kernel_rows(Study const& study, std::size_t file);
void add_summary(Page& page, Study const& study);
void add_provenance(Page& page, Study const& study);

// rate_charts.cpp

/// What to say of a rate when its point is hovered over.
std::string rate_tip(std::string const& machine, Figure const& figure);
/// Speed-ups, rate against size, and rooflines.
void add_rates(Page& page, Study const& study);

// rank_charts.cpp
void add_ranks(Page& page, Study const& study);

// answers.cpp: what solvers found.
void add_answers(Page& page, Study const& study);

}  // namespace granary::app::report
