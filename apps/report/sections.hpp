// The parts of the report. Each adds its sections to the page, and its sentences to the verdict.
#pragma once

#include "apps/report/page.hpp"
#include "apps/study/study.hpp"

namespace granary::app::report {

// summary.cpp
void add_summary(Page& page, Study const& study);
void add_provenance(Page& page, Study const& study);

// rate_charts.cpp: speed-ups, rate against size, and rooflines.
void add_rates(Page& page, Study const& study);

// rank_charts.cpp
void add_ranks(Page& page, Study const& study);

// sensor_charts.cpp
void add_sensors(Page& page, Study const& study);

// answers.cpp: what solvers found, and what each run remarked.
void add_answers(Page& page, Study const& study);
void add_advice(Page& page, Study const& study);

}  // namespace granary::app::report
