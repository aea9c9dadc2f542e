// What the devices' sensors read during a long run.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "apps/report/datasets.hpp"
#include "apps/report/sections.hpp"
#include "io/results/input_file.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

constexpr Index most_sensor_ranks = 6;

/// Of many ranks, the hottest and those with the lowest clocks, in turn.
std::vector<Index> ranks_worth_drawing(io::hdf5::Node const& telemetry, Index ranks) {
  auto const sorted_by = [&](char const* key, double sign) {
    std::vector<Index> order(ranks);
    std::iota(order.begin(), order.end(), 0);
    if (!telemetry.has("summary") || !telemetry["summary"].has(key)) return order;
    auto values = read_column(telemetry["summary"], key, ranks);
    for (double& value : values) value = std::isnan(value) ? HUGE_VAL : sign * value;
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return values[a] < values[b]; });
    return order;
  };
  auto const hottest = sorted_by("celsius_max", -1);
  auto const slowest = sorted_by("clock_mhz_mean", 1);
  std::vector<Index> chosen;
  for (Index k = 0; k < 2 * ranks && std::ssize(chosen) < most_sensor_ranks; ++k)
    if (Index const rank = (k % 2 == 0 ? hottest : slowest)[k / 2]; std::count(chosen.begin(), chosen.end(), rank) == 0)
      chosen.push_back(rank);
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

void add_sensors_of_file(Page& page, io::hdf5::Node const& telemetry, io::Provenance const& provenance,
                         std::string const& machine) {
  auto const shape = telemetry["seconds"].shape();
  if (shape.size() != 2) telemetry["seconds"].fail("does not have a row for each rank");
  if (shape[0] < 1 || shape[1] < 1) return;
  require_room(4 * static_cast<double>(shape[0] + shape[1]));
  auto const row_of = [&](char const* name, Index rank) {
    telemetry[name].require_shape(shape, "to match the seconds");
    return telemetry[name].read(io::hdf5::Slab{{rank, 0}, {1, shape[1]}}, false);
  };
  auto const ranks = ranks_worth_drawing(telemetry, shape[0]);
  for (auto const& [dataset, title, label] : {std::tuple{"clock_mhz", "Clock", "clock (MHz)"},
                                              {"celsius", "Temperature", "temperature (°C)"},
                                              {"watts", "Power", "power (W)"}}) {
    if (!telemetry.has(dataset)) continue;
    Panel panel{.y = {label}, .height = 170};
    int style = 0;
    for (Index const rank : ranks) {
      auto const seconds = row_of("seconds", rank);
      auto const values = row_of(dataset, rank);
      auto const host = io::excerpt(rank_fact(provenance, static_cast<int>(rank), "host"));
      Series series{fmt::format("rank {} on {}", rank, host), Series::Look::line, style++};
      for (Index k = 0; k < shape[1]; k += stride_for(shape[1], most_history))
        if (std::isfinite(seconds[k] + values[k])) series.points.push_back({seconds[k], values[k]});
      if (series.points.size() <= 20) series.look = Series::Look::joined;
      if (!series.points.empty()) panel.series.push_back(std::move(series));
    }
    auto const note = fmt::format("Of {} ranks, these are the hottest and those with the lowest clocks.", shape[0]);
    if (!panel.series.empty())
      page.add(Chart{
          fmt::format("{}: {}", title, machine), shape[0] > most_sensor_ranks ? note : "", {"time (s)"}, {panel}});
  }
}

}  // namespace

void add_sensors(Page& page, Study const& study) {
  page.begin("Sensors");
  for (std::size_t file = 0; file < study.files.size() && !page.full(); ++file)
    if (auto const node = io::open_input(study.paths[file]); node.has("telemetry") && node["telemetry"].has("seconds"))
      add_sensors_of_file(page, node["telemetry"], study.files[file].provenance, study.names[file]);
}

}  // namespace granary::app::report
