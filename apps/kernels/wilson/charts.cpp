#include "apps/kernels/wilson/charts.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/report/datasets.hpp"

namespace granary::app::report {
namespace {

using Look = Series::Look;

/// The numbers of a list in the answer, against their places from 0.
Series listed(Json const& list, char const* what) {
  Series series{"", Look::joined};
  if (!list.is_array()) return series;
  for (Index k = 0; k < std::ssize(list); k += stride_for(std::ssize(list), most_history))
    if (list[k].is_number())
      series.points.push_back({static_cast<double>(k), list[k].get<double>(),
                               fmt::format("{} {}: {}", what, k, exact_text(list[k].get<double>()))});
  return series;
}

}  // namespace

void add_correlators(Page& page, Json const& answer) {
  Json const all = answer.value("propagators", Json());
  bool const several = all.is_array() && all.size() > 1;
  Panel correlators{{"C(t) (lattice units)", true}};
  Panel iterations{{.label = "iterations", .whole_numbers = true}, {}, {{false, 0}}};
  for (auto const& one : several ? all : Json::array({answer})) {
    auto const add = [&](Panel& panel, char const* key, char const* what) {
      Series series = listed(one.contains(key) ? one[key] : Json(), what);
      series.name = several ? fmt::format("{}, mass {:g}", text_in(one, "name"), number_in(one, "mass")) : "";
      series.style = static_cast<int>(panel.series.size());
      if (!series.points.empty()) panel.series.push_back(series);
    };
    add(correlators, "pion_correlator", "t =");
    add(iterations, "iterations", "solve");
  }
  if (!correlators.series.empty())
    page.add(Chart{"Pion correlator", "", {.label = "t (lattice spacings)", .whole_numbers = true}, {correlators}});
  if (!iterations.series.empty())
    page.add(Chart{"Iterations of each solve", "", {.label = "solve", .whole_numbers = true}, {iterations}});
}

}  // namespace granary::app::report
