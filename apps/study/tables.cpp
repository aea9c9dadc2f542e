#include "apps/study/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "apps/text/results_text.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

std::string percent_text(double share) {
  return std::isnan(share) ? "-" : fmt::format("{:.1f}%", 100 * share);
}

std::string break_even_text(Study const& study, SweptRate const& rate, std::size_t file, BreakEven const& found) {
  auto const& winner = study.labels[found.other_wins ? file : 0];
  switch (found.kind) {
    case BreakEven::Kind::crossing:
      return fmt::format("{} wins from {} {}", winner, count_text(found.count), rate.counted);
    case BreakEven::Kind::none: return fmt::format("none in the range: {} wins", winner);
    case BreakEven::Kind::level: return "none in the range: level at its end";
    default: break;
  }
  auto const& base = rate.files[0].curve;
  auto const& other = rate.files[file].curve;
  if (base.empty() || other.empty() || base[0].typical.precision == other[0].typical.precision)
    return "no size in common";
  return fmt::format("precisions differ ({}, {})", base[0].typical.precision, other[0].typical.precision);
}

}  // namespace

std::string speedup_text(double speedup) {
  if (std::isnan(speedup)) return "";
  if (speedup < 0.1) return fmt::format("{:.4f}x", speedup);
  return fmt::format("{:.{}f}x", speedup, speedup < 10 ? 2 : 1);
}

std::string count_text(double count) {
  double const step = std::pow(10, std::max(0.0, std::floor(std::log10(count)) - 1));
  double const rounded = std::round(count / step) * step;
  return rounded >= 1e9   ? fmt::format("{:g} billion", rounded / 1e9)
         : rounded >= 1e6 ? fmt::format("{:g} million", rounded / 1e6)
                          : fmt::format("{:.0f}", rounded);
}

Table files_table(Study const& study) {
  Table table{"", {"", "file", "machine"}, "lll"};
  for (std::size_t file = 0; file < study.files.size(); ++file)
    table.rows.push_back({study.labels[file], study.paths[file], machine_text(study.files[file].provenance)});
  return table;
}

Table rates_table(Study const& study) {
  auto const rows = study.main_rows();
  bool const names_repeat = std::any_of(rows.begin(), rows.end(), [&](auto const* row) {
    return std::count_if(rows.begin(), rows.end(), [&](auto const* other) { return other->name == row->name; }) > 1;
  });
  bool const sized = names_repeat || !study.sweeps.empty() || study.files.size() == 1;
  Table table{"", {"name", sized ? "size" : "", sized ? "precision" : "", "unit"}, "lrll"};
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    table.header.insert(table.header.end(),
                        {study.files.size() > 1 ? study.labels[file] : "rate", "spread", file > 0 ? "speed-up" : ""});
    table.alignment += "rrr";
  }
  table.header.emplace_back();
  table.alignment += 'l';
  for (auto const* row : rows) {
    auto const& problem = row->first().typical;
    Row& cells = table.rows.emplace_back(
        Row{row->name, sized && !row->is_ceiling() ? problem.size : "", sized ? problem.precision : "", row->unit});
    std::vector<std::string> notes;
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      auto const& figure = row->figures[file];
      bool const known = figure && !std::isnan(figure->value);
      cells.push_back(known ? rate_text(figure->value) : figure ? "FAILED" : "-");
      cells.push_back(known ? percent_text(figure->spread()) : "");
      cells.push_back(file > 0 ? speedup_text(row->speedup(file)) : "");
      if (!row->difference(file).empty())
        notes.push_back(fmt::format("{} has {}", study.labels[file], row->difference(file)));
    }
    cells.push_back(fmt::format("{}", fmt::join(notes, "; ")));
  }
  return table;
}

Table break_even_table(Study const& study) {
  bool const several = study.files.size() > 2;
  Table table{"Break-even sizes",
              {"name", several ? "file" : "", "job", "sizes compared", "kernel alone", "with transfers"},
              "llllll"};
  for (auto const& rate : study.sweeps)
    for (std::size_t file = 1; file < study.files.size(); ++file) {
      auto const& base = rate.files[0].curve;
      auto const& own = rate.files[file];
      if (base.empty() || own.curve.empty()) continue;
      auto const& found = own.kernel_alone;
      table.rows.push_back(
          {rate.name, several ? study.labels[file] : "", rate.job,
           found.kind == BreakEven::Kind::no_common_size ? "-" : fmt::format("{} to {}", found.smallest, found.largest),
           break_even_text(study, rate, file, found), break_even_text(study, rate, file, own.with_transfers)});
    }
  return table;
}

Table roofline_table(Study const& study) {
  bool const several = study.files.size() > 1;
  Table table{"Share of the roofline, at each sweep's largest size", {"name"}, "l"};
  for (auto const& label : study.labels) {
    table.header.insert(table.header.end(), {several ? label : "share", "size", "bound by"});
    table.alignment += "rrl";
  }
  table.header.emplace_back(several ? "portability" : "");
  table.alignment += 'r';
  for (auto const& rate : study.sweeps) {
    if (std::none_of(rate.files.begin(), rate.files.end(), [](auto const& own) { return own.roofline.has_value(); }))
      continue;
    Row& cells = table.rows.emplace_back(Row{rate.name});
    for (auto const& own : rate.files) {
      auto const& point = own.roofline;
      Row const more = point
                           ? Row{percent_text(point->share), point->size, point->memory_bound ? "memory" : "arithmetic"}
                           : Row{"-", "", ""};
      cells.insert(cells.end(), more.begin(), more.end());
    }
    cells.push_back(several ? percent_text(rate.portability()) : "");
  }
  return table;
}

Table differences_table(Study const& study) {
  Table table{"Differences in the provenance", {""}, std::string(study.files.size() + 1, 'l')};
  table.header.insert(table.header.end(), study.labels.begin(), study.labels.end());
  for (auto const& [name, values] : study.differences()) {
    Row& cells = table.rows.emplace_back(Row{name});
    for (auto const& value : values) cells.push_back(value.empty() ? "-" : io::excerpt(value, 200));
  }
  return table;
}

}  // namespace granary::app
