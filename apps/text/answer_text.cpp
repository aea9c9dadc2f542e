#include "apps/text/answer_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/text/results_text.hpp"

namespace granary::app {
namespace {

void flatten(Json const& value, std::string const& key, Cells& cells) {
  if (value.is_primitive())
    cells.emplace_back(key, value.is_null() ? "" : value.is_string() ? value.get<std::string>() : json_text(value));
  if (!value.is_object()) return;
  for (auto const& [name, inner] : value.items())
    flatten(inner, key.empty() ? name : fmt::format("{}.{}", key, name), cells);
}

}  // namespace

double number_in(Json const& object, char const* key) {
  return object.contains(key) && object[key].is_number() ? object[key].get<double>() : std::nan("");
}

std::string text_in(Json const& object, char const* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

Json const& list_at(Json const& object, char const* key) {
  static Json const none = Json::array();
  return object.contains(key) && object[key].is_array() ? object[key] : none;
}

std::string value_text(Json const& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float()) return fmt::format("{:.12g}", value.get<double>());
  return value.is_null() ? "-" : json_text(value);
}

std::vector<Row> value_rows(Json const& answer) {
  std::vector<Row> rows;
  for (auto const& [key, value] : answer.items())
    if (value.is_primitive()) rows.push_back({key, value_text(value)});
  return rows;
}

std::string values_text(std::vector<Row> const& rows) {
  return rows.empty() ? "" : '\n' + table_text(rows, "ll");
}

Table values_table(Json const& answer) {
  Table table{"Values", {"", ""}, "ll", value_rows(answer)};
  for (auto& row : table.rows)
    if (answer[row[0]].is_number_float()) row[1] = fmt::format("{:.7g}", answer[row[0]].get<double>());
  return table;
}

Cells answer_cells(Json const& answer) {
  Cells cells;
  flatten(answer, "", cells);
  return cells;
}

}  // namespace granary::app
