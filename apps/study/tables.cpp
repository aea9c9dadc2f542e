#include "apps/study/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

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
      return fmt::format("{} wins from {} {}", winner, count_text(found.count, rate.axes), rate.counted);
    case BreakEven::Kind::none: return fmt::format("{} wins at every size", winner);
    case BreakEven::Kind::level: return "level at the largest size";
    default: break;
  }
  auto const& base = rate.files[0].curve;
  auto const& other = rate.files[file].curve;
  if (base.empty() || other.empty() || base[0].typical.precision == other[0].typical.precision)
    return "no size in common";
  return fmt::format("precisions differ ({}, {})", base[0].typical.precision, other[0].typical.precision);
}

using ShownRows = std::vector<Comparison const*>;

/// With the columns that say which rate a row is of.
Table table_of_rates(std::string const& title) {
  return {title, {"name", "size", "precision", "unit"}, "lrll"};
}

Row rate_cells(Comparison const& row, std::string const& unit) {
  auto const& problem = row.first().typical;
  auto const size = row.of_plateaus && row.figures.size() > 1 ? "plateau" : size_text(problem.size);
  return {row.name, row.is_ceiling() ? "" : size, problem.precision, unit};
}

void add_columns(Table& table, Row const& headings, char const* alignment) {
  table.header.insert(table.header.end(), headings.begin(), headings.end());
  table.alignment += alignment;
}

/// Whether any file's figure of the row has the property.
template <class Property>
bool any_figure(Comparison const& row, Property const& has) {
  return std::any_of(row.figures.begin(), row.figures.end(), [&](auto const& f) { return f && has(*f); });
}

/// A sweep's failing size is shown, though it is not its largest.
ShownRows with_failed_rows(ShownRows rows, std::map<Gate::Place, std::string> const& marks) {
  std::set<Comparison const*> failed;
  for (auto const& [place, mark] : marks)
    if (mark.starts_with("FAILED")) failed.insert(place.second);
  for (auto const* row : rows) failed.erase(row);
  rows.insert(rows.end(), failed.begin(), failed.end());
  return rows;
}

/// The rate, its spread, the lowest rank's rate and that rank.
Row figure_cells(std::optional<Figure> const& figure) {
  if (!figure) return {"-", "", "", ""};
  bool const known = !std::isnan(figure->value);
  bool const several = figure->ranks.size() > 1;
  bool const one_sample = figure->typical.seconds.size() == 1 && figure->spread == 0;
  return {known ? rate_text(figure->value) : "FAILED", known ? percent_text(one_sample ? unknown : figure->spread) : "",
          several ? rate_text(figure->lowest().value) : "", several ? std::to_string(figure->lowest().rank) : ""};
}

std::string notes_text(Study const& study, Comparison const& row) {
  std::vector<std::string> notes;
  for (std::size_t file = 1; file < study.files.size(); ++file) {
    if (!row.difference(file).empty())
      notes.push_back(fmt::format("{} has {}", study.labels[file], row.difference(file)));
    auto const& figure = row.figures[file];
    auto const ranks = study.files[file].provenance.ranks.size();
    if (row.figures[0] && figure && !figure->of_single_ranks() && ranks != study.files[0].provenance.ranks.size())
      notes.push_back(fmt::format("{} has {} rank{}, not {}", study.labels[file], ranks, ranks == 1 ? "" : "s",
                                  study.files[0].provenance.ranks.size()));
  }
  return fmt::format("{}", fmt::join(notes, "; "));
}

}  // namespace

std::string scope_text(Figure const& figure) {
  return figure.of_single_ranks() ? "one rank" : "all ranks";
}

std::string speedup_text(double speedup) {
  if (std::isnan(speedup)) return "";
  if (speedup < 0.1) return fmt::format("{:.4f}x", speedup);
  if (speedup >= 100) return fmt::format("{:.0f}x", speedup);
  return fmt::format("{:.{}f}x", speedup, speedup < 10 ? 2 : 1);
}

Table files_table(Study const& study) {
  Table table{"", {"", "file", "machine"}, "lll"};
  for (std::size_t file = 0; file < study.files.size(); ++file)
    table.rows.push_back({study.files.size() == 1 || study.labels[file] == study.paths[file] ? "" : study.labels[file],
                          study.paths[file], machine_text(study.files[file].provenance)});
  return table;
}

Table rates_table(Study const& study, std::map<Gate::Place, std::string> const& marks) {
  auto const rows = with_failed_rows(study.main_rows(), marks);
  bool const several_ranks = std::any_of(study.files.begin(), study.files.end(),
                                         [](auto const& file) { return file.provenance.ranks.size() > 1; });
  Table table = table_of_rates("");
  add_columns(table, {several_ranks ? "of" : ""}, "l");
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    bool const ranged = std::any_of(rows.begin(), rows.end(), [&](auto const* row) {
      return row->figures[file] && row->figures[file]->ranks.size() > 1;
    });
    bool const marked = std::any_of(marks.begin(), marks.end(), [&](auto const& mark) {
      return mark.first.first == file && std::find(rows.begin(), rows.end(), mark.first.second) != rows.end();
    });
    add_columns(table,
                {study.files.size() > 1 ? study.labels[file] : "rate", "spread", ranged ? "lowest" : "",
                 ranged ? "at rank" : "", file > 0 ? "speed-up" : "", marked ? "gate" : ""},
                "rrrrrl");
  }
  add_columns(table, {""}, "l");
  for (auto const* row : rows) {
    Row& cells = table.rows.emplace_back(rate_cells(*row, row->unit));
    cells.push_back(several_ranks ? scope_text(row->first()) : "");
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      auto const own = figure_cells(row->figures[file]);
      auto const mark = marks.find({file, row});
      cells.insert(cells.end(), own.begin(), own.end());
      cells.push_back(file > 0 ? speedup_text(row->speedup(file)) : "");
      cells.push_back(mark == marks.end() ? "" : mark->second);
    }
    cells.push_back(notes_text(study, *row));
  }
  return table;
}

Table node_totals_table(Study const& study) {
  auto rows = study.main_rows();
  std::erase_if(rows, [](auto const* row) {
    return !any_figure(*row, [](Figure const& f) { return f.totals.sums_several_ranks(); });
  });
  Table table = table_of_rates("Node totals: the sum over a host's ranks, and of several hosts the median");
  for (auto const* row : rows) table.rows.push_back(rate_cells(*row, row->unit));
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    bool any_range = false;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      auto const& base = rows[k]->figures[0];
      auto const& own = rows[k]->figures[file];
      double const total = own ? own->totals.median() : unknown;
      bool const ranged = own && own->totals.nodes.size() > 1;
      any_range = any_range || ranged;
      table.rows[k].insert(table.rows[k].end(), {rate_text(total), ranged ? rate_text(own->totals.lowest().value) : "",
                                                 ranged ? io::excerpt(own->totals.lowest().host) : "",
                                                 file > 0 && base ? speedup_text(total / base->totals.median()) : ""});
    }
    add_columns(table,
                {study.files.size() > 1 ? study.labels[file] : "total", any_range ? "lowest" : "",
                 any_range ? "on host" : "", file > 0 ? "speed-up" : ""},
                "rrlr");
  }
  return table;
}

Table energy_table(Study const& study) {
  auto rows = study.main_rows();
  std::erase_if(rows,
                [](auto const* row) { return !any_figure(*row, [](Figure const& f) { return f.per_joule > 0; }); });
  Table table = table_of_rates("Work per joule");
  for (std::size_t file = 0; file < study.files.size(); ++file)
    add_columns(table, {study.files.size() > 1 ? study.labels[file] : "work", "watts", file > 0 ? "ratio" : ""}, "rrr");
  for (auto const* row : rows) {
    Row& cells = table.rows.emplace_back(rate_cells(*row, per_joule_unit(row->unit)));
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      auto const& own = row->figures[file];
      cells.insert(cells.end(), {rate_text(own ? own->per_joule : unknown), rate_text(own ? own->watts : unknown),
                                 file > 0 ? speedup_text(row->per_joule_ratio(file)) : ""});
    }
  }
  return table;
}

Table break_even_table(Study const& study) {
  Table table{
      "Break-even sizes",
      {"name", "machine", "job", "sizes compared", "data in place", "with pinned copies", "with pageable copies"},
      "lllllll"};
  for (auto const& rate : study.sweeps)
    for (std::size_t file = 1; file < study.files.size(); ++file) {
      auto const& own = rate.files[file];
      if (rate.files[0].curve.empty() || own.curve.empty()) continue;
      auto const& found = own.kernel_alone;
      auto const with_copies = [&](BreakEven const& other) {
        bool const applies = rate.has_copies(file) && other.kind != BreakEven::Kind::no_common_size;
        return applies ? break_even_text(study, rate, file, other) : "";
      };
      table.rows.push_back({rate.name, study.files.size() > 2 ? study.labels[file] : "", rate.job,
                            found.kind == BreakEven::Kind::no_common_size
                                ? "-"
                                : fmt::format("{} to {}", size_text(found.smallest), size_text(found.largest)),
                            break_even_text(study, rate, file, found), with_copies(own.with_pinned),
                            with_copies(own.with_pageable)});
    }
  table.drop_empty_columns();
  return table;
}

Table roofline_table(Study const& study) {
  bool const several = study.files.size() > 1;
  Table table{"Share of the roofline, on each sweep's plateau", {"name"}, "l"};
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
      Row const more =
          point ? Row{percent_text(point->share), size_text(point->size), point->memory_bound ? "memory" : "arithmetic"}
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
