#include "apps/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "apps/report/html.hpp"
#include "apps/report/web_files.hpp"
#include "core/runtime/host/memory.hpp"

namespace granary::app::report {
namespace {

// Small pieces may go on a little beyond the first limit. With the verdict and the scripts, all stays under 5 MB.
constexpr std::size_t most_bytes = 4'000'000, small_piece = 20'000, reserve = 400'000, most_verdict_bytes = 300'000;
constexpr std::size_t most_open_sentences = 14, longest_open_table = 40, most_quoted_lines = 200;

constexpr char const* help =
    "Drag across a chart to zoom in, and double-click to reset it. With the keyboard, the arrows go from point to "
    "point and from series to series, + and - zoom, Shift and an arrow move the view, and 0 resets it.";

}  // namespace

void Page::conclude(Tone tone, std::string const& sentence) {
  verdict_.push_back({tone, sentence});
}

void Page::lead_with(Table const& table) {
  if (auto const html = table_html(table, true); take_room(html.size())) verdict_.back().table_html += html;
}

void Page::begin(std::string const& title, bool leading) {
  sections_.push_back({title, leading});
}

bool Page::take_room(std::size_t bytes) {
  bool const fits = bytes_ + bytes <= most_bytes + (bytes < small_piece ? reserve : 0);
  if (fits) bytes_ += bytes;
  full_ = full_ || !fits;
  return fits;
}

void Page::append(std::string const& html, std::size_t bytes_of_bins) {
  auto& section = sections_.back();
  if (!take_room(html.size() - bytes_of_bins + (section.html.empty() ? section.title.size() : 0))) return;
  bytes_of_bins_ += bytes_of_bins;
  section.html += html;
}

void Page::say(std::string const& text) {
  append(element("p", text));
}

void Page::quote(std::string const& title, std::vector<std::string> const& lines) {
  std::string text;
  for (std::size_t k = 0; k < std::min(lines.size(), most_quoted_lines); ++k) text += escaped(lines[k]) + '\n';
  if (lines.size() > most_quoted_lines) text += fmt::format("and {} more lines", lines.size() - most_quoted_lines);
  if (!lines.empty()) append(fmt::format("<div class=narrow>{}<pre>{}</pre></div>\n", element("h3", title), text));
}

void Page::add(Chart const& chart) {
  append(chart_html(chart), chart.bins ? chart.bins->packed.json.size() : 0);
}

void Page::add(Table const& table, bool alone) {
  if (table.rows.size() <= longest_open_table) return append(table_html(table, alone));
  append(folded(fmt::format("{} ({} rows)", table.title.empty() ? "Table" : table.title, table.rows.size()),
                table_html({"", table.header, table.alignment, table.rows}, true)));
}

std::string Page::verdict_html() const {
  auto verdict = verdict_;
  std::stable_sort(verdict.begin(), verdict.end(), [](auto const& a, auto const& b) { return a.tone < b.tone; });
  std::string open;
  std::string further;
  std::size_t k = 0;
  for (std::size_t bytes = 0; k < verdict.size() && bytes < most_verdict_bytes; ++k) {
    auto const& [tone, sentence, table] = verdict[k];
    bool const leads = k == 0 || (tone == Tone::main && verdict[k - 1].tone < Tone::main && k < 3);
    auto const html = fmt::format(R"(<p class="{}{}{}">{}</p>)", leads ? "main" : "", tone < Tone::main ? " bad" : "",
                                  tone == Tone::warning ? " warning" : "", escaped(sentence));
    bytes += html.size();
    (k < most_open_sentences ? open : further) += html + table;
  }
  if (k < verdict.size()) further += fmt::format("<p>{} more are left out.</p>", verdict.size() - k);
  if (!further.empty())
    open += folded(fmt::format("{} further remarks", verdict.size() - most_open_sentences), further);
  if (full_)
    open += "<p>Some charts or tables are left out, to keep this page small. Report on fewer files to see them.</p>";
  return "<section id=verdict>" + open + "</section>\n";
}

std::string Page::html(std::string const& subtitle, std::string const& footer) const {
  std::string text =
      fmt::format(R"(<!DOCTYPE html>
<html lang=en><head><meta charset=utf-8><meta name=viewport content="width=device-width,initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel=icon href="data:,">{}<style>{}</style></head><body>
<header><h1>granary report</h1>{}</header>
{}<noscript><p>The charts need JavaScript, which is switched off here.</p></noscript>
)",
                  element("title", "granary report: " + subtitle), page_style, element("p", subtitle), verdict_html());
  for (bool const leading : {true, false})
    for (auto const& section : sections_)
      if (section.leading == leading && !section.html.empty())
        text += fmt::format("<section>{}\n{}</section>\n", element("h2", section.title), section.html);
  auto const ending = [&](std::size_t bytes) {
    return fmt::format(
        "<footer><p id=help>{}</p><p>{} This page has {}, and may have up to {}.</p></footer>\n"
        "<div id=tip role=status hidden></div><script>{}</script></body></html>\n",
        help, escaped(footer), runtime::bytes_text(static_cast<double>(bytes)), runtime::bytes_text(limit_),
        page_script);
  };
  return text + ending(text.size() + ending(text.size()).size());
}

}  // namespace granary::app::report
