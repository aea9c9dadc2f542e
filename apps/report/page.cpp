#include "apps/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "apps/report/html.hpp"

namespace granary::app::report {
namespace {

// Small pieces may go on a little beyond the first limit. With the verdict and the headings, all stays under 5 MB.
constexpr std::size_t most_bytes = 4'000'000, small_piece = 20'000, reserve = 400'000;
constexpr std::size_t most_sentences = 14, longest_open_table = 40;

constexpr char const* style = R"css(
body{font:15px/1.5 system-ui,"Segoe UI",Helvetica,Arial,sans-serif;color:#1b2230;background:#fff;max-width:1100px;
  margin:0 auto;padding:24px}
h1{font-size:24px;margin:0}
h2{font-size:19px;margin:36px 0 0;padding-bottom:4px;border-bottom:1px solid #cfd5df;break-after:avoid}
h3,caption,summary{font-size:15px;font-weight:600;margin:0;text-align:left}
h2,h3,p,li,td,.legend{overflow-wrap:anywhere}
header p,footer,figcaption{color:#535d6e;font-size:13px;margin:0}
footer{margin-top:36px}
#verdict{display:block;margin-top:16px;padding:12px 20px;background:#f1f6fb;border-left:4px solid #0072b2}
#verdict p{margin:5px 0}
#verdict .main{font-size:18px;font-weight:600;line-height:1.35}
#verdict .bad{color:#a63c00;font-weight:600}
#verdict .warning{border-left:4px solid #d08a00;padding-left:.6em}
section{display:grid;grid-template-columns:repeat(2,minmax(0,1fr));gap:18px 28px}
section>*{grid-column:1/-1;margin-bottom:0}
section>p{margin:0}
figure{margin:0;break-inside:avoid}
figure:not(.wide),.narrow{grid-column:auto}
figure>svg{display:block;width:100%;font-size:12px}
.legend{font-size:13px;display:flex;flex-wrap:wrap;gap:0 16px;min-height:20px}
.legend i{display:inline-block;width:140px;height:10px;margin:0 8px;print-color-adjust:exact}
.key{width:26px;height:12px;margin-right:5px}
text{fill:#535d6e}
.name,.label{fill:#1b2230}
.label,.backing{pointer-events:none}
.backing{fill:#fff}
.middle{text-anchor:middle}
.end{text-anchor:end}
.grid{stroke:#e7eaf0}
.frame{stroke:#8a93a3;fill:none}
.rule,.leader{stroke:#535d6e;pointer-events:none}
.series{fill:currentColor;stroke:currentColor;stroke-width:1.4}
.series .line,.series .error{fill:none;pointer-events:none}
.line{stroke-width:1.8;stroke-linejoin:round}
.error{stroke-width:1;opacity:.45}
.series.secondary{fill:#fff}
.secondary .line,.rule.secondary{stroke-dasharray:5 4}
.dots circle{stroke:transparent;stroke-width:5}
.tile{stroke:none}
.unseen{opacity:0}
.table{overflow-x:auto}
table{border-collapse:collapse;font-size:13.5px;font-variant-numeric:tabular-nums}
caption{padding-bottom:4px}
td,th{padding:3px 20px 3px 0;text-align:left;vertical-align:top;border-bottom:1px solid #e7eaf0}
td:first-child{overflow-wrap:normal}
th{color:#535d6e;font-weight:600;border-color:#8a93a3}
.r{text-align:right;white-space:nowrap}
tr{break-inside:avoid}
summary{cursor:pointer}
#tip{position:fixed;max-width:380px;padding:5px 9px;border-radius:4px;background:#1b2230;color:#fff;font-size:13px;
  pointer-events:none;overflow-wrap:anywhere}
@media screen and (max-width:720px){figure:not(.wide),.narrow{grid-column:1/-1}}
@media print{body{padding:0;zoom:.66;max-width:none}#tip{display:none}.table{overflow:visible}}
)css";

// A mark's <title> is its tip in any browser. This only shows it without the wait.
constexpr char const* script = R"js(
const tip = document.getElementById("tip");
document.addEventListener("mousemove", ({target, clientX, clientY}) => {
  const title = target.firstElementChild;
  if (title && title.tagName === "title") {
    target.dataset.tip = title.textContent;
    title.remove();
  }
  tip.textContent = target.dataset?.tip ?? "";
  tip.hidden = !tip.textContent;
  tip.style.left = Math.max(0, Math.min(clientX + 14, innerWidth - 410)) + "px";
  tip.style.top = (clientY < innerHeight - 100 ? clientY + 16 : clientY - 12 - tip.offsetHeight) + "px";
});
)js";

}  // namespace

void Page::conclude(Tone tone, std::string const& sentence) {
  auto const later =
      std::find_if(verdict_.begin(), verdict_.end(), [&](auto const& entry) { return entry.first > tone; });
  verdict_.emplace(later, tone, sentence);
}

void Page::begin(std::string const& title, bool leading) {
  sections_.push_back({title, leading});
}

void Page::append(std::string const& html) {
  std::size_t const bytes = html.size() + (sections_.back().html.empty() ? sections_.back().title.size() : 0);
  if (bytes_ + bytes > most_bytes + (bytes < small_piece ? reserve : 0)) {
    full_ = true;
    return;
  }
  bytes_ += bytes;
  sections_.back().html += html;
}

void Page::say(std::string const& text) {
  append(element("p", text));
}

void Page::add(Chart const& chart) {
  append(chart_html(chart));
}

void Page::add(Table const& table, bool alone) {
  if (table.rows.size() <= longest_open_table) return append(table_html(table, alone));
  append(folded(fmt::format("{} ({} rows)", table.title.empty() ? "Table" : table.title, table.rows.size()),
                table_html({"", table.header, table.alignment, table.rows}, true)));
}

std::string Page::html(std::string const& subtitle, std::string const& footer) const {
  std::string body = "<header><h1>granary report</h1>" + element("p", subtitle) + "</header>\n<section id=verdict>";
  for (std::size_t k = 0; k < std::min(verdict_.size(), most_sentences); ++k) {
    auto const& [tone, sentence] = verdict_[k];
    bool const leads = k == 0 || (k == 1 && tone == Tone::main && verdict_[0].first < Tone::main);
    body += fmt::format(R"(<p class="{}{}{}">{}</p>)", leads ? "main" : "", tone < Tone::main ? " bad" : "",
                        tone == Tone::warning ? " warning" : "", escaped(sentence));
  }
  if (verdict_.size() > most_sentences)
    body += fmt::format("<p>{} further remarks are left out.</p>", verdict_.size() - most_sentences);
  if (full_)
    body += "<p>Some charts or tables are left out, to keep this page small. Report on fewer files to see them.</p>";
  body += "</section>\n";
  for (bool const leading : {true, false})
    for (auto const& section : sections_)
      if (section.leading == leading && !section.html.empty())
        body += fmt::format("<section>{}\n{}</section>\n", element("h2", section.title), section.html);
  return fmt::format(R"(<!DOCTYPE html>
<html lang=en><head><meta charset=utf-8><meta name=viewport content="width=device-width,initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel=icon href="data:,">{}<style>{}</style></head><body>
{}{}<div id=tip hidden></div><script>{}</script></body></html>
)",
                     element("title", "granary report: " + subtitle), style, body, element("footer", footer), script);
}

}  // namespace granary::app::report
