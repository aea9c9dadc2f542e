#include "apps/kernels/amplitude/charts.hpp"

#include <fmt/format.h>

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

}  // namespace granary::app::report
