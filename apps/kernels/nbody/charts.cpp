#include "apps/kernels/nbody/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "apps/report/datasets.hpp"
#include "core/runtime/host/numbers.hpp"

namespace granary::app::report {
namespace {

using io::hdf5::Node;
using Look = Series::Look;

constexpr Index most_bodies = 4000, most_orbits = 7, most_orbit_points = 10000;

Chart bodies_chart(Node const& position) {
  auto const shape = position.shape();
  if (shape.size() != 2 || shape[0] < 1 || shape[1] != 3) position.fail("does not have the shape (N, 3)");
  require_room(3 * static_cast<double>(shape[0]));
  auto const all = position.read(std::nullopt, false);
  Series bodies{"", shape[0] > 50 ? Look::dots : Look::marks};
  for (Index i = 0; i < shape[0]; i += stride_for(shape[0], most_bodies))
    if (std::isfinite(all[3 * i] + all[3 * i + 1]))
      bodies.points.push_back({all[3 * i], all[3 * i + 1], fmt::format("body {}, at z = {:.6g}", i, all[3 * i + 2])});
  // A few far ones would shrink the rest to a dot.
  auto& points = bodies.points;
  if (std::size_t const far = points.size() / 100 * 3; far > 0) {
    std::vector<double> xs;
    std::vector<double> ys;
    for (auto const& p : points) {
      xs.push_back(p.x);
      ys.push_back(p.y);
    }
    double const x = runtime::median(xs);
    double const y = runtime::median(ys);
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
          .panels = {{{"y (the input's units)"}, {bodies}, {}, 400}},
          .equal_scales = true};
}

/// Whether the points follow each other so closely that straight lines between them look like the orbit.
bool is_smooth(std::vector<Point> const& orbit) {
  std::size_t corners = 0;
  for (std::size_t k = 2; k < orbit.size(); ++k) {
    auto const direction = [&](std::size_t end) {
      return std::atan2(orbit[end].y - orbit[end - 1].y, orbit[end].x - orbit[end - 1].x);
    };
    if (std::cos(direction(k) - direction(k - 1)) < 0.9) ++corners;
  }
  return corners <= orbit.size() / 4;
}

/// Of the heaviest bodies.
Chart orbits_chart(Node const& snapshots, Node const& mass) {
  auto const shape = snapshots["position"].shape();
  if (shape.size() != 3 || shape[0] < 1 || shape[1] < 1 || shape[2] != 3)
    snapshots["position"].fail("does not have the shape (S, N, 3)");
  require_room(4 * static_cast<double>(shape[0]) + 2 * static_cast<double>(shape[1]));
  mass.require_shape({shape[1]}, "to match the snapshots");
  auto const masses = mass.read();
  auto const times = read_column(snapshots, "time", shape[0]);
  std::vector<Index> bodies(shape[1]);
  std::iota(bodies.begin(), bodies.end(), 0);
  std::stable_sort(bodies.begin(), bodies.end(), [&](Index a, Index b) { return masses[a] > masses[b]; });
  bodies.resize(std::min(shape[1], most_orbits));
  std::sort(bodies.begin(), bodies.end());

  Index const stride = stride_for(shape[0], most_orbit_points / std::ssize(bodies));
  Panel panel{.y = {"y (the input's units)"}, .height = 400};
  for (Index const body : bodies) {
    auto const path = snapshots["position"].read(io::hdf5::Slab{{0, body, 0}, {shape[0], 1, 3}}, false);
    Series orbit{fmt::format("body {}", body), Look::line, static_cast<int>(panel.series.size())};
    for (Index k = 0; k < shape[0]; k += stride)
      orbit.points.push_back({path[3 * k], path[3 * k + 1], fmt::format("at time {:.6g}", times[k])});
    if (orbit.points.size() < 2 || !is_smooth(orbit.points)) orbit.look = Look::dots;
    panel.series.push_back(std::move(orbit));
  }
  std::string note = fmt::format("From {} snapshots{}.", shape[0],
                                 stride > 1 ? fmt::format(", of which one in {} is drawn", stride) : "");
  if (shape[1] > most_orbits) note += fmt::format(" These are the {} heaviest of {} bodies.", most_orbits, shape[1]);
  return {.title = "Orbits, seen along z",
          .note = note,
          .x = {"x (the input's units)"},
          .panels = {panel},
          .equal_scales = true};
}

/// What the run divided the energy's change by: the energy at the start without that of the centre of mass, or half
/// the potential energy at the end if that is larger. It is 0 only if no two bodies have a mass.
double energy_scale(Node const& file, Json const& answer) {
  double const start = number_in(answer, "energy_start");
  if (!file.has("mass") || !file.has("velocity") || file["mass"].shape().size() != 1) return std::abs(start);
  Index const count = file["mass"].shape().front();
  file["velocity"].require_shape({count, 3}, "to match the masses");
  require_room(4 * static_cast<double>(count));
  auto const masses = file["mass"].read(std::nullopt, false);
  auto const velocities = file["velocity"].read(std::nullopt, false);
  double const total_mass = std::accumulate(masses.begin(), masses.end(), 0.0);
  double kinetic = 0;
  double of_centre = 0;
  for (Index axis = 0; axis < 3 && total_mass > 0; ++axis) {
    double momentum = 0;
    for (Index body = 0; body < count; ++body) {
      momentum += masses[body] * velocities[3 * body + axis];
      kinetic += masses[body] * std::pow(velocities[3 * body + axis], 2) / 2;
    }
    of_centre += momentum * momentum / total_mass / 2;
  }
  double const scale = std::max(std::abs(start - of_centre), (kinetic - number_in(answer, "energy_end")) / 2);
  return std::isfinite(scale) ? scale : std::abs(start);
}

}  // namespace

std::vector<Point> energy_errors(Node const& file, Json const& answer) {
  auto points = history_of(file, "energy_history");
  double const start = number_in(answer, "energy_start");
  double const scale = energy_scale(file, answer);
  for (auto& p : points) p.y = p.y == start ? 0 : (p.y - start) / scale;
  return points;
}

void add_bodies(Page& page, Node const& file, Json const& answer) {
  if (file.has("snapshots") && file.has("mass")) page.add(orbits_chart(file["snapshots"], file["mass"]));
  page.add(bodies_chart(file["position"]));
  Series energy{"", Look::line, 0, false, energy_errors(file, answer)};
  if (energy.points.size() <= 40) energy.look = Look::joined;
  if (!energy.points.empty())
    page.add(Chart{"Energy",
                   "",
                   {"time (the input's units)"},
                   {{{"relative change since the start"}, {energy}, {{false, 0}}, 340}}});
}

}  // namespace granary::app::report
