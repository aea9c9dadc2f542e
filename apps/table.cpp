#include "apps/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/detail/text.hpp"

namespace granary::app {
namespace {

std::size_t characters(std::string const& utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](unsigned char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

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

std::string exact_text(double value) {
  return std::isnan(value) ? "" : fmt::format("{}", value);
}

std::string rate_text(double value) {
  if (!std::isfinite(value)) return "-";
  if (!(value >= 1e-4)) return fmt::format("{:.4g}", value);
  return fmt::format("{:.{}f}", value, std::max(0, 3 - static_cast<int>(std::floor(std::log10(value)))));
}

}  // namespace granary::app
