// A command's answer for the terminal and for CSV.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "apps/table.hpp"

namespace granary::app {

std::string value_text(nlohmann::ordered_json const& value);

/// A header, and a row for each parameter's value and errors.
std::vector<Row> parameter_rows(nlohmann::ordered_json const& parameters);

/// A suite's answers are of no interest at a glance, so only a single kernel's is shown.
std::string answer_text(nlohmann::ordered_json const& answer);

/// The single values of an answer, with their keys joined by dots.
using Cells = std::vector<std::pair<std::string, std::string>>;
Cells answer_cells(nlohmann::ordered_json const& answer);

/// For an answer about a `file`, or several `files`: a row for each, with the columns that any of them has.
std::string files_csv(nlohmann::ordered_json const& answer);

}  // namespace granary::app
