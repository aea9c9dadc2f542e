#include "apps/kernels/minimize/correlations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace granary::app::report {

void add_correlations(Page& page, Json const& answer) {
  constexpr std::size_t most_mapped = 64;
  constexpr std::size_t most_listed = 10;
  constexpr double least_listed = 0.05;
  Json const& rows = list_at(answer, "covariance");
  if (!answer.contains("parameters") || answer["parameters"].size() != rows.size()) return;
  auto const covariance = [&](std::size_t i, std::size_t j) {
    return rows[i].is_array() && j < rows[i].size() && rows[i][j].is_number() ? rows[i][j].get<double>() : std::nan("");
  };
  std::vector<std::string> names;
  std::vector<std::size_t> free;
  std::size_t place = 0;
  for (auto const& parameter : answer["parameters"].items()) {
    if (covariance(place, place) > 0) {
      names.push_back(parameter.key());
      free.push_back(place);
    }
    ++place;
  }
  if (free.size() < 2) return;

  Series tiles{.look = Series::Look::tiles, .tile_width = 1, .tile_height = 1};
  for (std::size_t i = 0; i < free.size(); ++i)
    for (std::size_t j = 0; j < free.size(); ++j)
      tiles.points.push_back({.x = static_cast<double>(j),
                              .y = static_cast<double>(i),
                              .shade = covariance(free[i], free[j]) / std::sqrt(covariance(free[i], free[i])) /
                                       std::sqrt(covariance(free[j], free[j]))});
  if (free.size() <= most_mapped)
    page.add(Chart{.title = "Correlations",
                   .x = {.label = "parameter", .categories = names},
                   .panels = {{{.label = "and parameter", .categories = names},
                               {tiles},
                               {},
                               std::clamp(30 * static_cast<double>(names.size()), 120.0, 500.0)}},
                   .shaded = Shading{"correlation", Span{-1, 1}, true}});

  auto& pairs = tiles.points;
  std::erase_if(pairs, [](Point const& p) { return p.x <= p.y || !(std::abs(p.shade) >= least_listed); });
  std::stable_sort(pairs.begin(), pairs.end(), [](auto& a, auto& b) { return std::abs(a.shade) > std::abs(b.shade); });
  pairs.resize(std::min(pairs.size(), most_listed));
  Table strongest{"The strongest correlations", {"", "", ""}, "llr"};
  for (auto const& pair : pairs)
    strongest.rows.push_back({names[static_cast<std::size_t>(pair.y)], names[static_cast<std::size_t>(pair.x)],
                              fmt::format("{:+.3f}", pair.shade)});
  page.add(strongest);
}

}  // namespace granary::app::report
