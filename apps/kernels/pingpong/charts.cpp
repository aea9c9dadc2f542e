#include "apps/kernels/pingpong/charts.hpp"

#include <algorithm>
#include <map>

#include "apps/study/study.hpp"

namespace granary::app::report {
namespace {

using Look = Series::Look;

void add_messages_of_file(Page& page, Study const& study, std::string const& machine, std::size_t file) {
  Panel bandwidth{{"GB/s", true}};
  Panel latency{{"microseconds", true}};
  std::map<std::string, std::vector<Figure>> kinds;
  for (auto const& row : study.rows)
    if (row.name.starts_with("pingpong.") && row.figures[file] && row.figures[file]->count() > 0)
      kinds[row.name].push_back(*row.figures[file]);
  for (auto& [name, figures] : kinds) {
    std::sort(figures.begin(), figures.end(), [](auto const& a, auto const& b) { return a.count() < b.count(); });
    // `run` measures only two sizes, and the curve between them is no straight line.
    Look const look = figures.size() > 2 ? Look::joined : Look::marks;
    Series const empty{name.substr(name.find('.') + 1), look, static_cast<int>(bandwidth.series.size())};
    auto& rates = bandwidth.series.emplace_back(empty).points;
    auto& times = latency.series.emplace_back(empty).points;
    for (auto const& figure : figures) {
      double const time = figure.count() / figure.value / 1e3;
      rates.push_back({figure.count(), figure.value});
      times.push_back({figure.count(), time});
    }
  }
  if (kinds.empty()) return;
  page.add(Chart{"Bandwidth: " + machine, "", {"bytes in a message", true}, {bandwidth}});
  page.add(Chart{"One-way time: " + machine, "", {"bytes in a message", true}, {latency}});
}

}  // namespace

void add_messages(Page& page, Study const& study) {
  page.begin("Messages and copies");
  for (std::size_t file = 0; file < study.files.size(); ++file)
    add_messages_of_file(page, study, study.names[file], file);
}

}  // namespace granary::app::report
