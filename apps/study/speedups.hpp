// The short answer to "is that machine worth it?": a table of two sweeps' speed-ups, and what it rests on.
#pragma once

#include "apps/study/study.hpp"
#include "apps/text/table.hpp"

namespace granary::app {

/// For each kernel's rate that the base and the file both have: the plateaus of sweeps, else the largest size.
std::vector<Comparison const*> kernel_rows(Study const& study, std::size_t file);

/// The file against the base. It has no rows unless both are sweeps.
Table speedup_table(Study const& study, std::size_t file);

/// Sentences on the speed-ups: what the base is and, of sweeps, what a plateau is and which copies are meant.
std::vector<std::string> speedup_notes(Study const& study, std::size_t file);

}  // namespace granary::app
