// What can be done with any answer, whichever kernel gave it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "apps/text/table.hpp"

namespace granary::app {

using Json = nlohmann::ordered_json;

/// NaN unless the object has a number there.
double number_in(Json const& object, char const* key);
/// Empty unless the object has text there.
std::string text_in(Json const& object, char const* key);
/// Empty unless the object has a list there.
Json const& list_at(Json const& object, char const* key);

std::string value_text(Json const& value);

/// The key and the text of each single value at the answer's top level.
std::vector<Row> value_rows(Json const& answer);
/// Such rows after an empty line; nothing if there are none.
std::string values_text(std::vector<Row> const& rows);
/// Such rows for the report, with numbers rounded to seven digits.
Table values_table(Json const& answer);

/// The single values at any depth, with their keys joined by dots.
Cells answer_cells(Json const& answer);

}  // namespace granary::app
