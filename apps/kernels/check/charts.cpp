#include "apps/kernels/check/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/report/datasets.hpp"

namespace granary::app::report {

void add_link_matrices(Page& page, io::hdf5::Node const& links) {
  constexpr std::size_t most_links = 8000;
  auto const shape = links["ranks"].shape();
  if (shape.size() != 2 || shape[1] != 2) links["ranks"].fail("does not have two columns");
  require_room(5 * static_cast<double>(shape[0]));
  auto const ranks = links["ranks"].read();
  for (bool const is_bandwidth : {true, false}) {
    auto const values = read_column(links, is_bandwidth ? "bandwidth" : "microseconds", shape[0]);
    auto const badness = [&](std::size_t k) {
      return std::isnan(values[k]) ? HUGE_VAL : (is_bandwidth ? -values[k] : values[k]);
    };
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return badness(a) > badness(b); });
    order.resize(std::min(order.size(), most_links));

    Series tiles{.look = Series::Look::tiles, .tile_width = 1, .tile_height = 1};
    double highest = 0;
    for (std::size_t const k : order) {
      highest = std::fmax(highest, values[k]);
      tiles.points.push_back({.x = ranks[2 * k], .y = ranks[2 * k + 1], .shade = values[k]});
      tiles.points.push_back({.x = ranks[2 * k + 1], .y = ranks[2 * k], .shade = values[k]});
    }
    page.add(Chart{.title = is_bandwidth ? "Bandwidth of each link" : "Latency of each link",
                   .note = order.size() < values.size()
                               ? fmt::format("These are the worst {} of {} links.", order.size(), values.size())
                               : "Pairs that were not measured are blank.",
                   .x = {.label = "rank", .whole_numbers = true, .padding = 0},
                   .panels = {{{.label = "other rank", .whole_numbers = true, .padding = 0}, {tiles}, {}, 340}},
                   .shaded = Shading{is_bandwidth ? "GB/s" : "microseconds", Span{0, highest}}});
  }
}

}  // namespace granary::app::report
