#include "apps/kernels/nbody/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/report/datasets.hpp"
#include "core/runtime/host/numbers.hpp"

namespace granary::app::report {
namespace {

using io::hdf5::Node;
using Look = Series::Look;

constexpr Index most_bodies = 4000;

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
          .panels = {{{"y"}, {bodies}, {}, 340}},
          .equal_scales = true};
}

}  // namespace

void add_bodies(Page& page, Node const& file, double start) {
  page.add(bodies_chart(file["position"]));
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

}  // namespace granary::app::report
