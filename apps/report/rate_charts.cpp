#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/report/sections.hpp"
#include "apps/study/tables.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

using Look = Series::Look;
using Names = std::vector<std::string>;

Chart speedup_chart(Study const& study, Names const& names) {
  Panel panel{{}, {}, {{true, 1}}};
  for (std::size_t file = 1; file < names.size(); ++file) {
    Series alone{names[file], Look::bars, static_cast<int>(file)};
    Series whole{names[file] + ", with transfers", Look::marks, static_cast<int>(file), true};
    for (auto const* row : kernel_rows(study, file)) {
      auto const place = static_cast<double>(panel.y.categories.size());
      auto const& base = row->figures[0]->typical;
      auto const& other = row->figures[file]->typical;
      panel.y.categories.push_back(io::excerpt(row->name, 40) + (names.size() > 2 ? " of " + study.labels[file] : ""));
      auto const tip = [&](double speedup, char const* how) {
        return fmt::format("{}, size {}{}: {} times the base{}", row->name, base.size, how, exact_text(speedup),
                           row->difference(file).empty() ? "" : "; " + row->difference(file));
      };
      alone.points.push_back(
          {row->speedup(file), place, tip(row->speedup(file), ""), 0, speedup_text(row->speedup(file))});
      if (!base.cost.known() || !other.cost.known() || base.cost.transfer_seconds + other.cost.transfer_seconds == 0)
        continue;
      double const speedup = base.cost.end_to_end_seconds() / other.cost.end_to_end_seconds();
      whole.points.push_back({speedup, place, tip(speedup, ", with transfers"), 0, speedup_text(speedup)});
    }
    if (names.size() > 8) alone.name = whole.name = "";
    panel.series.insert(panel.series.end(), {alone, whole});
  }
  panel.height = 10 + 26 * static_cast<double>(panel.y.categories.size());
  return {"Speed-up over " + names[0],
          study.sweeps.empty() ? "" : "At the largest size that both sweeps reached.",
          {.label = "times as fast", .logarithmic = true, .padding = 0.08},
          {panel},
          true};
}

Chart size_chart(SweptRate const& rate, Names const& names) {
  Panel panel{{rate.unit, true}};
  for (std::size_t file = 0; file < names.size(); ++file) {
    auto const& own = rate.files[file];
    Series alone{names[file], Look::joined, static_cast<int>(file)};
    Series whole{"with transfers", Look::joined, static_cast<int>(file), true};
    for (auto const& figure : own.curve) {
      auto const& cost = figure.typical.cost;
      alone.points.push_back(
          {figure.count(), figure.value,
           fmt::format("{}; {} in {} s", rate_tip(names[file], figure), cost.job, exact_text(cost.job_seconds))});
      double const value = figure.value * cost.job_seconds / cost.end_to_end_seconds();
      if (cost.transfer_seconds > 0)
        whole.points.push_back({figure.count(), value,
                                fmt::format("{}: {}, size {}, with transfers: {} {}; {} in {} s", names[file],
                                            rate.name, figure.typical.size, exact_text(value), rate.unit, cost.job,
                                            exact_text(cost.end_to_end_seconds()))});
    }
    panel.series.insert(panel.series.end(), {alone, whole});
    if (own.kernel_alone.kind == BreakEven::Kind::crossing)
      panel.rules.push_back({true, own.kernel_alone.count, "break-even: " + count_text(own.kernel_alone.count)});
    if (own.with_transfers.kind == BreakEven::Kind::crossing && own.with_transfers.count != own.kernel_alone.count)
      panel.rules.push_back(
          {true, own.with_transfers.count, "with transfers: " + count_text(own.with_transfers.count), true});
  }
  return {fmt::format("{}: {}", rate.name, rate.job), "", {rate.counted, true}, {panel}};
}

/// Over these intensities, up the memory's slope and then level at the peak.
Series roof(std::string const& name, int style, double peak, double memory, double least, double most) {
  Series line{fmt::format("{}: {}", name, rate_text(peak)), Look::line, style, style != Series::grey};
  auto const tip = fmt::format("{}: {} GFLOP/s; memory: {} GB/s", name, exact_text(peak), exact_text(memory));
  for (double const x : {least, std::clamp(peak / memory, least, most), most})
    if (peak > 0) line.points.push_back({x, std::min(peak, x * memory), tip});
  return line;
}

std::optional<Chart> roofline_chart(Study const& study, Names const& names, std::size_t file) {
  Series kernels{"", Look::marks, static_cast<int>(file)};
  double least = 0.1;
  double most = 100;
  std::string products = "f64";
  for (auto const& rate : study.sweeps) {
    auto const& point = rate.files[file].roofline;
    if (!point || !(point->share > 0 && point->intensity > 0 && std::isfinite(point->intensity))) continue;
    auto const& m = rate.files[file].curve.back().typical;
    auto const tip =
        fmt::format("{}, size {}, {}: {} GFLOP/s at {} flops a byte, which is {} of the roof", rate.name, m.size,
                    m.precision, exact_text(point->gflops), exact_text(point->intensity), exact_text(point->share));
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
  return Chart{names[file], note, {"flops for each byte of memory traffic", true}, {panel}};
}

}  // namespace

std::string rate_tip(std::string const& machine, Figure const& figure) {
  auto const& m = figure.typical;
  return fmt::format("{}: {}, size {}, {}: {} {}", machine, m.name, m.size, m.precision, exact_text(figure.value),
                     m.unit);
}

void add_rates(Page& page, Study const& study) {
  auto const names = machine_names(study);
  auto const speedups = speedup_chart(study, names);
  page.begin("Speed-ups");
  if (!speedups.panels.front().y.categories.empty()) page.add(speedups);

  page.begin("Rate against size");
  for (auto const& rate : study.sweeps) page.add(size_chart(rate, names));
  page.add(break_even_table(study), true);

  page.begin("Rooflines");
  for (std::size_t file = 0; file < names.size(); ++file)
    if (auto const chart = roofline_chart(study, names, file)) page.add(*chart);
  page.add(roofline_table(study), true);
}

}  // namespace granary::app::report
