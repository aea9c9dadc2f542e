#include "apps/kernels/fit/series_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "apps/kernels/fit/msr_scan.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// Of a table as it is written here; none for any other text.
std::vector<Cells> rows_of(std::string const& table) {
  std::vector<Cells> rows;
  if (!table.starts_with("run,") || table.find('"') != std::string::npos) return rows;
  io::Lines lines(table);
  auto const headings = io::split(lines.next().value_or(""), ",");
  while (auto const line = lines.next()) {
    Cells row;
    std::istringstream cells{std::string(*line)};
    for (std::string cell; row.size() < headings.size() && std::getline(cells, cell, ',');)
      row.emplace_back(headings[row.size()], cell);
    if (!row.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

std::string series_table(Json const& files, std::string const& earlier) {
  auto rows = rows_of(earlier);
  for (auto const& file : without_run_numbers(files)) {
    auto const number = [&](Json const& object, char const* key) { return exact_text(number_in(object, key)); };
    Cells const start{{"run", value_text(file["run"])}};
    auto const old = std::find_if(rows.begin(), rows.end(), [&](Cells const& row) { return row[0] == start[0]; });
    Cells& row = old == rows.end() ? rows.emplace_back() : *old;
    row = start;
    for (char const* key : {"temperature", "field", "energy"})
      if (file.contains(key)) row.emplace_back(key, number(file, key));
    if (!shortcoming(file).empty()) continue;
    for (char const* key : {"statistic", "ndf", "reduced_statistic"}) row.emplace_back(key, number(file, key));
    for (auto const& [name, parameter] : file["parameters"].items()) {
      // A parameter may well be called field.
      auto const is_taken = [&, &name = name](auto const& cell) { return cell.first == name; };
      auto const heading = std::any_of(row.begin(), row.end(), is_taken) ? "fitted_" + name : name;
      row.emplace_back(heading, number(parameter, "value"));
      for (char const* key : {"error", "minos_lower", "minos_upper"})
        if (parameter.contains(key)) row.emplace_back(fmt::format("{}_{}", heading, key), number(parameter, key));
    }
  }
  return csv_with_all_columns(rows);
}

}  // namespace granary::app
