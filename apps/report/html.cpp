#include "apps/report/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/text/results_text.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {

std::string escaped(std::string const& text) {
  std::string plain = io::excerpt(text, 4000);
  if (std::any_of(plain.begin(), plain.end(), [](unsigned char c) { return c > 127; }))
    plain = nlohmann::ordered_json::parse(json_text(plain)).get<std::string>();
  std::string result;
  for (char const c : plain)
    result +=
        std::string_view("<>&\"'").find(c) != std::string_view::npos ? fmt::format("&#{};", int{c}) : std::string(1, c);
  return result;
}

std::string script_string(std::string const& text) {
  std::string result;
  for (char const c : json_text(io::excerpt(text, 4000)))
    result += c == '<' ? std::string("\\u003c") : std::string(1, c);
  return result;
}

std::string script_number(double value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

std::string element(std::string_view tag, std::string const& text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
}

std::string table_html(Table const& table, bool alone) {
  if (table.rows.empty()) return "";
  auto const columns = table.used_columns();
  auto const line = [&](Row const& row, char const* tag) {
    std::string html = "<tr>";
    for (std::size_t const c : columns) {
      // Only long text may break across lines.
      char const* const kind = row[c].size() > 32 ? " class=text" : "";
      html += fmt::format("<{0}{1}>{2}</{0}>", tag, table.alignment[c] == 'r' ? " class=r" : kind, escaped(row[c]));
    }
    return html + "</tr>\n";
  };
  std::size_t letters = 0;
  for (std::size_t const c : columns) {
    auto const longest = std::max_element(table.rows.begin(), table.rows.end(),
                                          [&](Row const& a, Row const& b) { return a[c].size() < b[c].size(); });
    letters += 3 + std::max(table.header[c].size(), (*longest)[c].size());
  }
  bool const narrow = !alone && (letters < 66 || columns.size() == 2);
  std::string html = fmt::format(R"(<div class="table{}"><table>)", narrow ? " narrow" : "") +
                     (table.title.empty() ? "" : element("caption", table.title));
  if (std::any_of(table.header.begin(), table.header.end(), [](auto const& cell) { return !cell.empty(); }))
    html += "<thead>" + line(table.header, "th") + "</thead>";
  for (auto const& row : table.rows) html += line(row, "td");
  return html + "</table></div>\n";
}

std::string folded(std::string const& summary, std::string const& html) {
  return html.empty() ? "" : "<details>" + element("summary", summary) + html + "</details>\n";
}

}  // namespace granary::app::report
