#include "apps/kernels/amplitude/charts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/kernels/minimize/model_chart.hpp"
#include "apps/report/datasets.hpp"
#include "io/results/results.hpp"

namespace granary::app::report {

void add_projections(Page& page, io::hdf5::Node const& projections) {
  for (auto const& group : io::numbered(projections)) {
    auto const shape = group["data"].shape();
    if (shape.size() != 1 || shape[0] < 1) group["data"].fail("is no list of values");
    require_room(8 * static_cast<double>(shape[0]));
    auto const edges = read_column(group, "edges", shape[0] + 1);
    FittedPoints s{{},
                   read_column(group, "data", shape[0]),
                   read_column(group, "fit", shape[0]),
                   read_column(group, "data_error", shape[0])};
    for (Index i = 0; i < shape[0]; ++i) s.x.push_back((edges[i] + edges[i + 1]) / 2);
    auto const bins = rebinned(s, s.x.size(), most_model_points);
    Chart chart = model_chart(bins, group.text("title"), "mass (GeV)", "events in a bin");
    chart.note = rebinning_note(bins);
    auto& series = chart.panels.front().series;
    auto const outline = [&](Series steps) {
      std::size_t first = 0;
      for (auto const& bin : rebinned(s, s.x.size(), most_model_points)) {
        steps.points.push_back({edges[first], bin.model,
                                fmt::format("{} at {}: {}", steps.name, exact_text(bin.x), exact_text(bin.model))});
        first += bin.count;
      }
      steps.points.push_back({edges.back(), steps.points.back().y});
      return steps;
    };
    series.back() = outline({"fit", Series::Look::steps, 1});
    if (group.has("background")) {
      s.model = read_column(group, "background", shape[0]);
      series.push_back(outline({"background", Series::Look::steps, Series::grey, true}));
    }
    page.add(chart);
  }
}

void add_intensities(Page& page, Json const& answer) {
  constexpr std::size_t most_drawn = 100;
  Json const& estimates = answer[answer.contains("wave_intensities") ? "wave_intensities" : "intensities"];
  Axis names{""};
  Series bars{"", Series::Look::bars};
  double largest = 1;
  for (auto const& [name, estimate] : estimates.items()) {
    if (names.categories.size() == most_drawn) break;
    double const value = number_in(estimate, "value");
    double const error = number_in(estimate, "error");
    largest = std::fmax(largest, value);
    auto const figures = events_text(value, error) + (error > 0 ? " ± " + value_to_its_error(error, error) : "");
    bars.points.push_back(
        {value, static_cast<double>(names.categories.size()), fmt::format("{}: {}", name, figures), 0, figures});
    names.categories.push_back(name);
  }
  page.add(Chart{"Intensities, corrected for the acceptance",
                 estimates.size() > most_drawn ? fmt::format("The first {} of {}.", most_drawn, estimates.size())
                                               : "Interference keeps them from adding up to the total.",
                 {.label = "events", .padding = 0.25, .opening = Span{0, 1.4 * largest}},
                 {{names, {bars}, {{true, 0}}, 30.0 + 22.0 * static_cast<double>(bars.points.size())}}});
}

void add_minima(Page& page, Json const& minima) {
  Series found{"", Series::Look::marks};
  for (auto const& minimum : minima) {
    double const above = number_in(minimum, "neg2lnL") - number_in(minima.front(), "neg2lnL");
    found.points.push_back({above, number_in(minimum, "found"),
                            fmt::format("-2 ln L = {:.4f}, from {:.0f} starts", number_in(minimum, "neg2lnL"),
                                        number_in(minimum, "found"))});
  }
  page.add(Chart{"Minima from random starts",
                 "",
                 {"-2 ln L above the lowest minimum"},
                 {{{.label = "starts that ended there", .whole_numbers = true}, {found}, {{false, 0}}}}});
}

void add_scan_profile(Page& page, Json const& scan) {
  Json const points = scan.value("points", Json::array());
  double lowest = HUGE_VAL;
  for (auto const& point : points)
    if (point.value("converged", false)) lowest = std::min(lowest, number_in(point, "neg2lnL"));
  Series profile{"", Series::Look::joined};
  Series failed{"failed", Series::Look::crosses, 1};
  for (auto const& point : points) {
    double const value = number_in(point, "value");
    double const neg2lnL = number_in(point, "neg2lnL");
    (point.value("converged", false) ? profile : failed)
        .points.push_back({value, neg2lnL - lowest, fmt::format("-2 ln L = {:.4f} at {:g}", neg2lnL, value)});
  }
  auto const name = text_in(scan, "parameter");
  page.add(
      Chart{"Scan of " + name,
            "",
            {name},
            {{{"-2 ln L above the lowest point"}, {profile, failed}, {{false, 1, "one standard deviation", true}}}}});
}

void add_waves_by_bin(Page& page, BinTable const& table) {
  bool const by_mass = table.is_binned_in_mass();
  for (std::size_t wave = 0; wave < table.waves.size() && !page.full(); ++wave) {
    Series marks{"", Series::Look::marks};
    Series failed{"failed", Series::Look::crosses, 1};
    for (std::size_t k = 0; k < table.bins.size(); ++k) {
      auto const& bin = table.bins[k];
      auto const [value, error] = bin.intensities[wave];
      double const x = by_mass ? (bin.mass_low + bin.mass_high) / 2 : static_cast<double>(k);
      if (bin.failed && std::isfinite(x)) failed.points.push_back({x, value, bin.cfg + ": failed"});
      if (std::isfinite(value))
        marks.points.push_back(
            {x, value, fmt::format("{}: {}", bin.cfg, events_text(value, error)), std::isfinite(error) ? error : 0});
    }
    if (marks.points.empty()) continue;
    page.add(Chart{"Intensity: " + table.waves[wave],
                   table.has_bootstrap && wave > 0 ? "The errors are the bootstrap's." : "",
                   {.label = by_mass ? "mass (GeV)" : "cfg, from 0", .whole_numbers = !by_mass},
                   {{{"events, corrected for the acceptance"}, {marks, failed}, {{false, 0}}}}});
  }
}

}  // namespace granary::app::report
