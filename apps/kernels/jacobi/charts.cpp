#include "apps/kernels/jacobi/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/report/datasets.hpp"

namespace granary::app::report {
namespace {

using io::hdf5::Node;
using io::hdf5::Slab;
using Look = Series::Look;

constexpr Index most_tiles = 200;

}  // namespace

Chart field_chart(Node const& u) {
  auto const shape = u.shape();
  if (shape.size() < 2 || shape.size() > 3 || *std::min_element(shape.begin(), shape.end()) < 1)
    u.fail("is no field of two or three dimensions");
  Index const nx = shape.back();
  Index const ny = shape[shape.size() - 2];
  Index const step_x = stride_for(nx, most_tiles);
  Index const step_y = stride_for(ny, most_tiles);
  require_room(static_cast<double>(nx));
  Series tiles{
      .look = Look::tiles, .tile_width = static_cast<double>(step_x), .tile_height = static_cast<double>(step_y)};
  for (Index y = 0; y < ny; y += step_y) {
    auto const row = u.read(shape.size() == 2 ? Slab{{y, 0}, {1, nx}} : Slab{{shape[0] / 2, y, 0}, {1, 1, nx}}, false);
    for (Index x = 0; x < nx; x += step_x)
      tiles.points.push_back({.x = static_cast<double>(x), .y = static_cast<double>(y), .shade = row[x]});
  }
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
          .shaded = Shading{"u"}};
}

void add_convergence(Page& page, Node const& file, char const* steps, char const* residual, double tolerance) {
  Series residuals{"", Look::joined, 0, false, history_of(file, "residual_history")};
  if (residuals.points.size() > 60) residuals.look = Look::line;
  Panel panel{{residual, true}, {residuals}, {}, 300};
  if (tolerance > 0) panel.rules.push_back({false, tolerance, "tolerance", true});
  if (std::any_of(residuals.points.begin(), residuals.points.end(), [](Point const& p) { return p.y > 0; }))
    page.add(Chart{"Convergence", "", {.label = steps, .whole_numbers = true}, {panel}});
}

}  // namespace granary::app::report
