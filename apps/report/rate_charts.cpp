#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/report/sections.hpp"
#include "apps/study/speedups.hpp"
#include "apps/study/tables.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

using Look = Series::Look;

/// How a kind of copies is named and drawn. Pinned ones are dashed, and pageable ones dotted.
struct CopiesStyle {
  Copies copies;
  char const* name;
  BreakEven SweptRate::OfFile::*break_even;

  [[nodiscard]] bool any() const { return copies != Copies::none; }
  [[nodiscard]] bool dotted() const { return copies == Copies::pageable; }
};

constexpr CopiesStyle copies_styles[] = {{Copies::none, "data in place", &SweptRate::OfFile::kernel_alone},
                                         {Copies::pinned, "pinned copies", &SweptRate::OfFile::with_pinned},
                                         {Copies::pageable, "pageable copies", &SweptRate::OfFile::with_pageable}};

Chart speedup_chart(Study const& study) {
  auto const& labels = study.labels;
  Panel panel{{}, {}, {{true, 1}}};
  for (auto const& style : copies_styles)
    panel.series.push_back({study.sweeps.empty() ? "" : style.name, style.any() ? Look::marks : Look::bars,
                            static_cast<int>(style.copies) + 1, style.any()});
  for (std::size_t file = 1; file < labels.size(); ++file) {
    if (study.is_another_solve(file)) continue;
    auto const rows = kernel_rows(study, file);
    auto const first_place = static_cast<double>(panel.y.categories.size());
    for (auto const* row : rows)
      panel.y.categories.push_back(io::excerpt(row->name, 40) + (labels.size() > 2 ? " of " + labels[file] : ""));
    for (auto const& style : copies_styles) {
      auto& series = panel.series[static_cast<std::size_t>(style.copies)];
      for (std::size_t k = 0; k < rows.size(); ++k) {
        auto const& base = rows[k]->figures[0]->typical;
        auto const& other = rows[k]->figures[file]->typical;
        double const speedup = rows[k]->speedup(file, style.copies);
        if (std::isnan(speedup) || (style.any() && base.cost.transfer_seconds + other.cost.transfer_seconds == 0))
          continue;
        auto const tip = fmt::format("size {} in {} on {}; size {} in {} on {}", size_text(base.size), base.precision,
                                     labels[0], size_text(other.size), other.precision, labels[file]);
        series.points.push_back({speedup, first_place + static_cast<double>(k), tip, 0,
                                 style.copies == Copies::pinned ? "" : speedup_text(speedup)});
      }
    }
  }
  panel.height = 10 + 26 * static_cast<double>(panel.y.categories.size());
  return {labels.size() == 2 ? fmt::format("{} over {}", study.names[1], study.names[0]) : "Over " + study.names[0],
          "",
          {.label = "times as fast", .logarithmic = true, .padding = 0.1},
          {panel},
          true};
}

Series size_curve(Study const& study, SweptRate const& rate, std::size_t file, CopiesStyle const& style) {
  auto const& own = rate.files[file];
  Series series{.name = study.labels[file] + (style.any() ? fmt::format(", {}", style.name) : ""),
                .look = style.any() ? Look::line : Look::joined,
                .style = static_cast<int>(file),
                .secondary = style.any(),
                .dotted = style.dotted()};
  for (auto const& figure : own.curve) {
    double const seconds = figure.job_seconds(style.copies);
    if (style.any() && !(figure.typical.cost.transfer_seconds > 0 && seconds > 0)) continue;
    bool const is_plateau = !style.any() && own.plateau && own.plateau->typical.size == figure.typical.size;
    bool const is_estimated = style.copies == Copies::pinned && figure.pinned.is_estimated;
    double const edge = rate.axes > 1 ? std::round(std::pow(figure.count(), 1.0 / rate.axes)) : figure.count();
    series.points.push_back({edge, figure.rate(style.copies),
                             fmt::format("{} in {}: {:.4g} s{}{}", rate.job, figure.typical.precision, seconds,
                                         is_plateau ? "; the plateau" : "", is_estimated ? "; estimated" : "")});
  }
  return series;
}

Chart size_chart(Study const& study, SweptRate const& rate) {
  constexpr std::size_t most_files_with_rules = 3;
  std::size_t const files = study.files.size();
  Panel panel{{rate.unit, true}};
  for (std::size_t file = 0; file < files; ++file)
    for (auto const& style : copies_styles) {
      if (auto curve = size_curve(study, rate, file, style); !curve.points.empty())
        panel.series.push_back(std::move(curve));
      auto const& found = rate.files[file].*style.break_even;
      if (found.kind != BreakEven::Kind::crossing || files > most_files_with_rules ||
          (style.any() && !rate.has_copies(file)))
        continue;
      auto const label = fmt::format("{}{}: {}", files > 2 ? study.labels[file] + ", " : "",
                                     style.any() ? style.name : "break-even", count_text(found.count, rate.axes));
      panel.rules.push_back({true, std::pow(found.count, 1.0 / rate.axes), label, style.any(), style.dotted()});
    }
  auto const x = rate.axes > 1 ? fmt::format("n, for n^{} {}", rate.axes, rate.counted) : rate.counted;
  return {fmt::format("{}: {}", rate.name, rate.job), "", {x, true}, {panel}};
}

/// Over these intensities, up the memory's slope and then level at the peak.
Series roof(std::string const& name, int style, double peak, double memory, double least, double most) {
  Series line{fmt::format("{}: {}", name, rate_text(peak)), Look::line, style, style != Series::grey};
  for (double const x : {least, std::clamp(peak / memory, least, most), most})
    if (peak > 0) line.points.push_back({x, std::min(peak, x * memory)});
  return line;
}

std::optional<Chart> roofline_chart(Study const& study, std::size_t file) {
  Series kernels{"", Look::marks, static_cast<int>(file)};
  double least = 0.1;
  double most = 100;
  std::string products = "f64";
  for (auto const& rate : study.sweeps) {
    auto const& point = rate.files[file].roofline;
    if (!point || !(point->share > 0 && point->intensity > 0 && std::isfinite(point->intensity))) continue;
    auto const& m = rate.files[file].plateau->typical;
    auto const tip = fmt::format("{}, size {}, {}: {:.1f}% of the roof", rate.name, size_text(m.size), m.precision,
                                 100 * point->share);
    auto const label = fmt::format("{}{} {:.0f}%", io::excerpt(rate.kernel(), 20), m.precision == "f32" ? " (f32)" : "",
                                   100 * point->share);
    kernels.points.push_back({point->intensity, point->gflops, tip, 0, label});
    least = std::min(least, point->intensity / 2);
    most = std::max(most, point->intensity * 2);
    if (m.cost.matrix_product) products = m.precision;
  }
  if (kernels.points.empty()) return std::nullopt;
  Roofs const roofs(study.rows, file);
  Panel panel{.y = {.label = "GFLOP/s", .logarithmic = true, .padding = 0.07}, .height = 320};
  auto const add_roof = [&](std::string const& name, int style, double peak) {
    panel.series.push_back(roof(name, style, peak, roofs.memory(), least, most));
  };
  if (roofs.arithmetic(products, true) > roofs.arithmetic(products, false))
    add_roof(products + " product", 3, roofs.arithmetic(products, true));
  add_roof("f32", 2, roofs.arithmetic("f32", false));
  add_roof("f64", Series::grey, roofs.arithmetic("f64", false));
  panel.series.push_back(kernels);
  auto const note = fmt::format("The slope is the memory's {} GB/s. A launch takes {} µs.{}", rate_text(roofs.memory()),
                                rate_text(roofs.launch_microseconds()),
                                study.files[file].provenance.ranks.size() > 1 ? " All is for one rank." : "");
  return Chart{study.names[file], note, {"flops for each byte of memory traffic", true}, {panel}};
}

}  // namespace

void add_rates(Page& page, Study const& study) {
  auto const speedups = speedup_chart(study);
  page.begin("Speed-ups");
  if (!speedups.panels.front().y.categories.empty()) page.add(speedups);

  page.begin("Rate against size");
  for (auto const& rate : study.sweeps) page.add(size_chart(study, rate));
  page.add(break_even_table(study), true);

  page.begin("Rooflines");
  for (std::size_t file = 0; file < study.files.size(); ++file)
    if (auto const chart = roofline_chart(study, file)) page.add(*chart);
  page.add(roofline_table(study), true);
}

}  // namespace granary::app::report
