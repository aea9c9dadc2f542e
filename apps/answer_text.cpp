#include "apps/answer_text.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "apps/amplitude/answer.hpp"
#include "apps/output.hpp"
#include "apps/wilson/answer.hpp"

namespace granary::app {
namespace {

using Json = nlohmann::ordered_json;

void flatten(Json const& value, std::string const& key, Cells& cells) {
  if (value.is_primitive())
    cells.emplace_back(key, value.is_null() ? "" : value.is_string() ? value.get<std::string>() : json_text(value));
  if (!value.is_object()) return;
  for (auto const& [name, inner] : value.items())
    flatten(inner, key.empty() ? name : fmt::format("{}.{}", key, name), cells);
}

/// A column for each kind of transfer.
std::string latencies_text(Json const& kinds) {
  std::vector<Row> rows{{"microseconds for bytes"}};
  for (auto const& [kind, times] : kinds.items()) {
    rows.front().push_back(kind);
    std::size_t row = 1;
    for (auto const& [size, time] : times.items()) {
      if (row == rows.size()) rows.push_back({size});
      rows[row++].push_back(time.is_number() ? rate_text(time.get<double>()) : "-");
    }
  }
  return table_text(rows, std::string(rows.front().size(), 'r'));
}

std::string single_text(Json const& answer) {
  std::vector<Row> rows;
  for (auto const& [key, value] : answer.items())
    if (value.is_primitive()) rows.push_back({key, value_text(value)});
  for (char const* kind : {"skipped", "failed"})
    if (answer.contains(kind))
      for (auto const& [kernel, why] : answer[kind].items())
        rows.push_back({kernel, fmt::format("{}: {}", kind, value_text(why))});
  if (answer.contains("statuses"))
    for (auto const& [status, count] : answer["statuses"].items())
      if (count != 0) rows.push_back({"status " + status, value_text(count)});
  std::string text = rows.empty() ? "" : '\n' + table_text(rows, "ll");
  if (answer.contains("parameters")) text += '\n' + table_text(parameter_rows(answer["parameters"]), "lrrrrl");
  text += amplitude_text(answer);
  if (answer.contains("propagators")) text += propagators_text(answer["propagators"]);
  if (answer.contains("microseconds")) text += '\n' + latencies_text(answer["microseconds"]);
  for (char const* part : {"burn_in", "verdict"}) {
    if (!answer.contains(part) || !answer[part].contains("lines")) continue;
    text += '\n';
    for (auto const& line : answer[part]["lines"]) text += table_text({{value_text(line)}}, "l");
  }
  return text;
}

}  // namespace

std::string value_text(Json const& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_float()) return fmt::format("{:.12g}", value.get<double>());
  return value.is_null() ? "-" : json_text(value);
}

std::vector<Row> parameter_rows(Json const& parameters) {
  std::vector<Row> rows{{"parameter", "value", "error", "", "", ""}};
  for (auto const& [name, parameter] : parameters.items()) {
    if (!parameter.is_object()) continue;
    auto const field = [&, &parameter = parameter](char const* key) { return parameter.value(key, Json()); };
    std::string const note = field("fixed") == true ? "fixed" : field("at_limit") == true ? "at its limit" : "";
    auto const error = [&](char const* key, bool applies) {
      return applies && field(key).is_number() ? fmt::format("{:.5g}", field(key).get<double>()) : "-";
    };
    rows.push_back({name, value_text(field("value")), error("error", note.empty()), "", "", note});
    for (auto const& [column, key] : {std::pair{3, "minos_lower"}, {4, "minos_upper"}}) {
      if (!parameter.contains(key)) continue;
      rows.front()[column] = key;
      rows.back()[column] = error(key, note != "fixed");
    }
  }
  return rows;
}

std::string answer_text(Json const& answer) {
  std::string text = single_text(answer);
  for (auto const& file : answer.value("files", Json::array()))
    if (file.is_object()) text += single_text(file);
  return text;
}

Cells answer_cells(Json const& answer) {
  Cells cells;
  if (!answer.contains("microseconds")) flatten(answer, "", cells);  // which only repeat the rates
  return cells;
}

std::string files_csv(Json const& answer) {
  Row header;
  std::map<std::string, std::size_t> columns;
  std::vector<Row> rows;
  for (auto const& file : answer.value("files", Json::array({answer}))) {
    Row& row = rows.emplace_back();
    for (auto const& [key, text] : answer_cells(file)) {
      if (columns.try_emplace(key, header.size()).second) header.push_back(key);
      row.resize(header.size());
      row[columns[key]] = text;
    }
  }
  std::string text = csv_line(header);
  for (Row& row : rows) {
    row.resize(header.size());
    text += csv_line(row);
  }
  return text;
}

}  // namespace granary::app
