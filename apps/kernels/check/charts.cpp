#include "apps/kernels/check/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/report/datasets.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {

namespace {

/// As in "3 on node17".
std::vector<std::string> ranks_with_hosts(io::hdf5::Node const& file) {
  std::vector<std::string> names;
  if (!file["provenance"].has("ranks")) return names;
  for (auto const& rank : io::numbered(file["provenance"]["ranks"]))
    names.push_back(
        fmt::format("{} on {}", names.size(), rank.has_attribute("host") ? io::excerpt(rank.text("host")) : "?"));
  return names;
}

}  // namespace

void add_link_matrices(Page& page, io::hdf5::Node const& file) {
  auto const links = file["links"];
  auto const names = ranks_with_hosts(file);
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
                   .x = {.label = "rank", .categories = names},
                   .panels = {{{.label = "other rank", .categories = names},
                               {tiles},
                               {},
                               std::clamp(40 * static_cast<double>(names.size()), 120.0, 400.0)}},
                   .shaded = Shading{is_bandwidth ? "GB/s" : "microseconds", Span{0, highest}}});
  }
}

}  // namespace granary::app::report
