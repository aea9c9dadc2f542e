// The parts of the report. Each adds its sections to the page, and its sentences to the verdict.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "apps/report/page.hpp"
#include "apps/study.hpp"
#include "io/detail/hdf5.hpp"

namespace granary::app::report {

using Json = nlohmann::ordered_json;

// summary.cpp

/// What to call each file in a sentence: its device if that tells them apart, else its path.
std::vector<std::string> machine_names(Study const& study);
/// For each kernel's rate that the base and the file both have, the row of its last or largest size.
std::vector<Comparison const*> kernel_rows(Study const& study, std::size_t file);
void add_summary(Page& page, Study const& study);
void add_provenance(Page& page, Study const& study);

// rate_charts.cpp: speed-ups, rate against size, rooflines and pingpong.
void add_rates(Page& page, Study const& study);

// rank_charts.cpp
void add_ranks(Page& page, Study const& study);

// answers.cpp: what solvers found.
void add_answers(Page& page, Study const& study);
/// NaN unless the object has a number there.
double number_in(Json const& object, char const* key);
/// Empty unless it has text there.
std::string text_in(Json const& object, char const* key);

// fit_charts.cpp

/// For a group with a /fit. At most `most_sets` of its sets are drawn.
void add_fit(Page& page, io::hdf5::Node const& group, std::string const& title, std::size_t most_sets);
/// The parameters of several fits' answers, against whichever condition varies.
void add_scan(Page& page, Json const& answers);
void add_projections(Page& page, io::hdf5::Node const& projections);

// state_charts.cpp
void add_field(Page& page, io::hdf5::Node const& file);
void add_bodies(Page& page, io::hdf5::Node const& file, Json const& answer);
void add_correlators(Page& page, Json const& answer);

}  // namespace granary::app::report
