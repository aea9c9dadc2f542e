#include "apps/kernels/minimize/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace granary::app {
namespace {

/// A header, and a row for each parameter's value and errors.
std::vector<Row> parameter_rows(Json const& parameters) {
  std::vector<Row> rows{{"parameter", "value", "error", "", "", ""}};
  for (auto const& [name, parameter] : parameters.items()) {
    if (!parameter.is_object()) continue;
    auto const field = [&, &parameter = parameter](char const* key) { return parameter.value(key, Json()); };
    std::string note = field("fixed") == true ? "fixed" : field("at_limit") == true ? "at its limit" : "";
    if (parameter.contains("undetermined_because_of")) note = "not determined";
    auto const error = [&](char const* key, bool applies) {
      return applies && field(key).is_number() ? value_to_its_error(field(key), std::abs(field(key).get<double>()))
                                               : "-";
    };
    double finest = number_in(parameter, "error");
    for (char const* key : {"minos_lower", "minos_upper"})
      if (double const end = std::abs(number_in(parameter, key)); end > 0) finest = std::min(finest, end);
    auto const value =
        field("value").is_number() ? value_to_its_error(field("value"), finest) : value_text(field("value"));
    rows.push_back({name, value, error("error", note.empty()), "", "", note});
    for (auto const& [column, key] : {std::pair{3, "minos_lower"}, {4, "minos_upper"}}) {
      if (!parameter.contains(key)) continue;
      rows.front()[column] = key;
      rows.back()[column] = error(key, note != "fixed");
    }
  }
  return rows;
}

}  // namespace

Json parameter_json(minimize::Parameter const& given, minimize::Result const& result, std::size_t number) {
  double const value = result.values[number];
  Json parameter{{"value", value},
                 {"error", result.errors[number]},
                 {"fixed", given.fixed},
                 {"at_limit", !given.fixed && (value == given.lower || value == given.upper)}};
  if (std::count(result.held_at_zero.begin(), result.held_at_zero.end(), number) > 0)
    parameter.update({{"at_limit", true}, {"held_at_zero", true}});
  for (auto const& idle : result.idle)
    if (idle.parameter == number) parameter.update({{"at_limit", false}, {"undetermined_because_of", idle.cause}});
  return parameter;
}

void add_covariance(Json& answer, Index n, std::span<double const> covariance) {
  if (n > 256) return;
  answer["covariance"] = Json::array();
  for (auto row = covariance.begin(); row != covariance.end(); row += n)
    answer["covariance"].push_back(std::vector(row, row + n));
}

std::vector<std::string> limit_warnings(Json const& answer) {
  std::vector<std::string> warnings;
  for (auto const& [name, parameter] : answer["parameters"].items()) {
    if (parameter.contains("undetermined_because_of"))
      warnings.push_back(fmt::format(
          "{} is not determined: it has no effect, since {} has ended on a limit. Its value means nothing, and the "
          "errors are those with it held there",
          name, parameter["undetermined_because_of"].get<std::string>()));
    if (parameter["at_limit"] == true)
      warnings.push_back(fmt::format(
          "{} ended {}, so the errors are those with it held there", name,
          parameter.contains("held_at_zero") ? "at 0 (a lower value soon makes the fit undefined)" : "on its limit"));
  }
  return warnings;
}

std::string parameters_text(Json const& answer) {
  return answer.contains("parameters") ? '\n' + table_text(parameter_rows(answer["parameters"]), "lrrrrl") : "";
}

Table estimates_table(std::string const& title, Json const& estimates) {
  auto const rows = parameter_rows(estimates);
  Table table{title, rows.front(), "lrrrrl", {rows.begin() + 1, rows.end()}};
  table.header.front() = "";
  return table;
}

}  // namespace granary::app
