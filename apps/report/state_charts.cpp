#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/report/sections.hpp"
#include "apps/report/spectrum.hpp"
#include "core/runtime/detail/numbers.hpp"

namespace granary::app::report {
namespace {

using io::hdf5::Node;
using io::hdf5::Slab;
using Look = Series::Look;

constexpr Index most_tiles = 96, most_bodies = 4000, most_history = 1000;

/// Of every `stride`-th of `count` things, at most `most` are taken.
Index stride_for(Index count, Index most) {
  return (count + most - 1) / most;
}

/// The rows (x, y) of a dataset, if the file has it.
std::vector<Point> history_of(Node const& file, char const* name) {
  if (!file.has(name)) return {};
  auto const shape = file[name].shape();
  if (shape.size() != 2 || shape[1] != 2) file[name].fail("does not have two columns");
  std::vector<Point> points;
  for (Index row = 0; row < shape[0]; row += stride_for(shape[0], most_history)) {
    auto const pair = file[name].read(Slab{{row, 0}, {1, 2}}, false);
    points.push_back({pair[0], pair[1]});
  }
  return points;
}

Chart field_chart(Node const& u) {
  auto const shape = u.shape();
  if (shape.size() < 2 || shape.size() > 3 || *std::min_element(shape.begin(), shape.end()) < 1)
    u.fail("is no field of two or three dimensions");
  Index const nx = shape.back(), ny = shape[shape.size() - 2];
  Index const step_x = stride_for(nx, most_tiles), step_y = stride_for(ny, most_tiles);
  require_room(static_cast<double>(nx));
  Series tiles{
      .look = Look::tiles, .tile_width = static_cast<double>(step_x), .tile_height = static_cast<double>(step_y)};
  double low = std::numeric_limits<double>::infinity(), high = -low;
  for (Index y = 0; y < ny; y += step_y) {
    auto const row = u.read(shape.size() == 2 ? Slab{{y, 0}, {1, nx}} : Slab{{shape[0] / 2, y, 0}, {1, 1, nx}}, false);
    for (Index x = 0; x < nx; x += step_x) {
      tiles.points.push_back({.x = static_cast<double>(x),
                              .y = static_cast<double>(y),
                              .tip = fmt::format("u({}, {}) = {}", x, y, exact_text(row[x])),
                              .shade = row[x]});
      low = std::fmin(low, row[x]);
      high = std::fmax(high, row[x]);
    }
  }
  for (auto& tile : tiles.points) tile.shade = high > low ? (tile.shade - low) / (high - low) : 0.5;
  double const aspect = static_cast<double>(ny) / static_cast<double>(nx);
  return {.title = shape.size() == 2 ? "The field u" : fmt::format("The field u in the plane z = {}", shape[0] / 2),
          .note = step_x * step_y > 1
                      ? fmt::format("One point in {} along x and one in {} along y is drawn.", step_x, step_y)
                      : "",
          .x = {.label = "x (grid points)", .whole_numbers = true, .padding = 0},
          .panels = {{{.label = "y (grid points)", .whole_numbers = true, .padding = 0},
                      {tiles},
                      {},
                      std::clamp(464 * aspect, 120.0, 464.0)}},
          .lowest_shade = fmt::format("{:.4g}", low),
          .highest_shade = fmt::format("{:.4g}", high)};
}

Chart bodies_chart(Node const& position) {
  auto const shape = position.shape();
  if (shape.size() != 2 || shape[0] < 1 || shape[1] != 3) position.fail("does not have the shape (N, 3)");
  require_room(3 * static_cast<double>(shape[0]));
  auto const all = position.read(std::nullopt, false);
  Series bodies{"", shape[0] > 50 ? Look::dots : Look::marks};
  for (Index i = 0; i < shape[0]; i += stride_for(shape[0], most_bodies))
    if (std::isfinite(all[3 * i] + all[3 * i + 1]))
      bodies.points.push_back({all[3 * i], all[3 * i + 1],
                               fmt::format("body {}: {}, {}, {}", i, exact_text(all[3 * i]), exact_text(all[3 * i + 1]),
                                           exact_text(all[3 * i + 2]))});
  // A few far ones would shrink the rest to a dot.
  auto& points = bodies.points;
  if (std::size_t const far = points.size() / 100 * 3; far > 0) {
    std::vector<double> xs, ys;
    for (auto const& p : points) {
      xs.push_back(p.x);
      ys.push_back(p.y);
    }
    double const x = runtime::median(xs), y = runtime::median(ys);
    std::sort(points.begin(), points.end(), [&](Point const& a, Point const& b) {
      return std::hypot(a.x - x, a.y - y) < std::hypot(b.x - x, b.y - y);
    });
    points.resize(points.size() - far);
  }
  return {.title = "Positions at the end, seen along z",
          .note = std::ssize(points) < shape[0]
                      ? fmt::format("{} of {} bodies are drawn; the farthest 3% are not.", points.size(), shape[0])
                      : "",
          .x = {"x (the input's units)"},
          .panels = {{{"y"}, {bodies}, {}, 340}},
          .equal_scales = true};
}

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

void add_field(Page& page, Node const& file) {
  page.add(field_chart(file["u"]));
  Series residuals{"", Look::joined, 0, false, history_of(file, "residual_history")};
  for (auto& p : residuals.points) p.tip = fmt::format("after {:.0f} sweeps: {}", p.x, exact_text(p.y));
  Panel panel{{"L2 norm of a sweep's change", true}, {residuals}, {}, 300};
  if (file.has("checkpoint") && file["checkpoint"].number_or("tolerance", 0) > 0)
    panel.rules.push_back({false, file["checkpoint"].number("tolerance"), "tolerance", true});
  if (std::any_of(residuals.points.begin(), residuals.points.end(), [](Point const& p) { return p.y > 0; }))
    page.add(Chart{"Convergence", "", {.label = "sweeps", .whole_numbers = true}, {panel}});
}

void add_bodies(Page& page, Node const& file, Json const& answer) {
  page.add(bodies_chart(file["position"]));
  double const start = number_in(answer, "energy_start");
  Series energy{"", Look::line, 0, false, history_of(file, "energy_history")};
  if (energy.points.size() <= 40) energy.look = Look::joined;
  for (auto& p : energy.points) {
    p.tip = fmt::format("at time {}: {}", exact_text(p.x), exact_text(p.y));
    p.y = (p.y - start) / (start != 0 ? std::abs(start) : 1);
  }
  if (!energy.points.empty())
    page.add(Chart{
        "Energy",
        "",
        {"time (the input's units)"},
        {{{start != 0 ? "change, as a part of the energy at the start" : "energy"}, {energy}, {{false, 0}}, 340}}});
}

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
