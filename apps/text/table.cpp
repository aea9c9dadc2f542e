#include "apps/text/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/text/text.hpp"

namespace granary::app {
namespace {

std::size_t characters(std::string const& utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](unsigned char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

std::string markdown_text(std::string const& text) {
  std::string result;
  for (char const c : io::excerpt(text, text.size())) {
    if (c == '/' && result.ends_with(':')) result.replace(result.size() - 1, 1, "&#58;");
    bool const starts_link =
        c == '.' && result.size() >= 3 && io::lower_case(result.substr(result.size() - 3)) == "www";
    if (starts_link || std::string_view("<>&|~$@").find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", int{c});
    } else {
      result.append(std::string_view("\\`*_[]#!{}").find(c) != std::string_view::npos ? 1 : 0, '\\') += c;
    }
  }
  return result;
}

std::string table_text(std::vector<Row> const& rows, std::string const& alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (auto const& row : rows)
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], characters(row[c]));
  std::string text;
  for (auto const& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      if (widths[c] == 0) continue;
      std::string const padding(widths[c] - characters(row[c]), ' ');
      std::string const cell = io::excerpt(row[c], row[c].size());
      line += (alignment[c] == 'r' ? padding + cell : cell + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::vector<std::size_t> Table::used_columns() const {
  std::vector<std::size_t> used;
  for (std::size_t c = 0; c < header.size(); ++c)
    if (!header[c].empty() || std::any_of(rows.begin(), rows.end(), [&](Row const& row) { return !row[c].empty(); }))
      used.push_back(c);
  return used;
}

void Table::drop_empty_columns() {
  for (std::size_t c = 0; c < header.size(); ++c)
    if (std::all_of(rows.begin(), rows.end(), [&](Row const& row) { return row[c].empty(); })) header[c].clear();
}

std::string table_text(Table const& table) {
  if (table.rows.empty()) return "";
  auto rows = table.rows;
  rows.insert(rows.begin(), table.header);
  return '\n' + (table.title.empty() ? "" : table.title + '\n') + table_text(rows, table.alignment);
}

std::string table_markdown(Table const& table) {
  if (table.rows.empty()) return "";
  auto const columns = table.used_columns();
  auto const line = [&](Row const& row) {
    std::string text = "|";
    for (std::size_t const c : columns) text += ' ' + markdown_text(row[c]) + " |";
    return text + '\n';
  };
  std::string text =
      (table.title.empty() ? "\n" : "\n**" + markdown_text(table.title) + "**\n\n") + line(table.header) + '|';
  for (std::size_t const c : columns) text += table.alignment[c] == 'r' ? "--:|" : "---|";
  text += '\n';
  for (auto const& row : table.rows) text += line(row);
  return text;
}

std::string csv_line(Row const& row) {
  Row cells = row;
  for (auto& cell : cells) {
    if (cell.find_first_of("=+-@\t\r") == 0 && !io::parse_number(cell)) cell.insert(cell.begin(), '\'');
    if (cell.find_first_of(",;\"\r\n") == std::string::npos) continue;
    std::string quoted = "\"";
    for (char const c : cell) quoted.append(c == '"' ? 2 : 1, c);
    cell = quoted + '"';
  }
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string csv_with_all_columns(std::vector<Cells> const& rows) {
  Row header;
  std::map<std::string, std::size_t> columns;
  for (auto const& row : rows)
    for (auto const& cell : row)
      if (columns.try_emplace(cell.first, header.size()).second) header.push_back(cell.first);
  std::string text = csv_line(header);
  for (auto const& row : rows) {
    Row cells(header.size());
    for (auto const& [heading, cell] : row) cells[columns[heading]] = cell;
    text += csv_line(cells);
  }
  return text;
}

std::string value_to_its_error(double value, double error) {
  if (!(error > 0) || !std::isfinite(error) || !std::isfinite(value)) return fmt::format("{:.12g}", value);
  auto const magnitude = [](double number) { return static_cast<int>(std::floor(std::log10(number))); };
  int const first = magnitude(std::max(std::abs(value), error));
  // An error of 0.0996 is shown as 0.10.
  int const last = std::max(magnitude(error / 0.995) - 1, first - 15);
  if (first < -5 || last > 4)
    return fmt::format("{:.{}e}", value, value == 0 ? 0 : std::max(0, magnitude(std::abs(value)) - last));
  double const place = std::pow(10.0, last);
  double const rounded = std::round(value / place) * place;
  return fmt::format("{:.{}f}", rounded == 0 ? 0 : last > 0 ? rounded : value, std::max(0, -last));
}

std::string exact_text(double value) {
  return std::isnan(value) ? "" : fmt::format("{}", value);
}

std::string rate_text(double value) {
  if (!std::isfinite(value)) return "-";
  if (!(value >= 1e-4)) return fmt::format("{:.4g}", value);
  return fmt::format("{:.{}f}", value, std::max(0, 3 - static_cast<int>(std::floor(std::log10(value)))));
}

}  // namespace granary::app
