#include "apps/kernels/wilson/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/report/datasets.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app::report {
namespace {

using Look = Series::Look;

/// The numbers of a list in the answer, against their places from 0.
std::vector<Point> numbered_points(Json const& list) {
  std::vector<Point> points;
  if (!list.is_array()) return points;
  for (Index k = 0; k < std::min(std::ssize(list), most_history); ++k)
    points.push_back({static_cast<double>(k), list[k].is_number() ? list[k].get<double>() : std::nan("")});
  return points;
}

/// The m of cosh(m) = (C(t - 1) + C(t + 1)) / 2 C(t). It is exact for one state on a periodic lattice, wherever the
/// source is. Where there is no such m, the curve has a gap.
std::vector<Point> meson_masses(std::vector<Point> const& correlator) {
  std::vector<Point> masses;
  for (std::size_t t = 1; t + 1 < correlator.size(); ++t)
    masses.push_back(
        {correlator[t].x, std::acosh((correlator[t - 1].y + correlator[t + 1].y) / (2 * correlator[t].y))});
  return masses;
}

/// The m of exp(m) = C(t) / C(t + 1), up to the middle. Beyond it, the state of the other parity takes over.
std::vector<Point> baryon_masses(std::vector<Point> const& correlator) {
  std::vector<Point> masses;
  masses.reserve(correlator.size() / 2);
  for (std::size_t t = 0; t < correlator.size() / 2; ++t)
    masses.push_back({correlator[t].x, std::log(correlator[t].y / correlator[t + 1].y)});
  return masses;
}

void add_curve(Panel& panel, std::string const& name, std::vector<Point> points, Look look = Look::joined) {
  if (std::any_of(points.begin(), points.end(), [](Point const& p) { return std::isfinite(p.y); }))
    panel.series.push_back({name, look, static_cast<int>(panel.series.size()), false, std::move(points)});
}

void add_if_drawn(Page& page, char const* title, char const* note, char const* x, Panel const& panel) {
  if (!panel.series.empty()) page.add(Chart{title, note, {.label = x, .whole_numbers = true}, {panel}});
}

Table solves_table(Json const& propagators) {
  Table table{
      "Propagators",
      {"name", "action", "mass", "solver", "precision", "tolerance", "largest residual", "most iterations", "ending"},
      "llrllrrrl"};
  for (auto const& one : propagators) {
    auto const cell = [](double value, int digits) {
      return std::isnan(value) ? "" : fmt::format("{:.{}g}", value, digits);
    };
    auto const largest = [&](char const* key) {
      double most = std::nan("");
      for (auto const& point : numbered_points(list_at(one, key))) most = std::fmax(most, point.y);
      return most;
    };
    table.rows.push_back({text_in(one, "name"), text_in(one, "action"), cell(number_in(one, "mass"), 10),
                          text_in(one, "solver"), text_in(one, "precision"), cell(number_in(one, "tolerance"), 3),
                          cell(largest("residuals"), 3), cell(largest("iterations"), 10), text_in(one, "ending")});
  }
  table.drop_empty_columns();
  return table;
}

/// For each pair of quarks, those of the hadrons with these numbers and names, at rest.
Panel hadron_masses(Json const& pairs, std::vector<std::pair<std::size_t, char const*>> const& hadrons,
                    std::vector<Point> (*masses_of)(std::vector<Point> const&)) {
  Panel masses{{"effective mass (lattice units)"}};
  for (auto const& pair : pairs) {
    auto const first = text_in(pair, "first");
    auto const second = text_in(pair, "second");
    auto const quarks = first == second ? first : fmt::format("{} and {}", first, second);
    for (auto const& [number, name] : hadrons)
      add_curve(masses, fmt::format("{} ({})", name, quarks), masses_of(numbered_points(hadron_at_rest(pair, number))));
  }
  return masses;
}

}  // namespace

Json const& hadron_at_rest(Json const& pair, std::size_t number) {
  auto const entry = [](Json const& list, std::size_t k) -> Json const& {
    static Json const none = Json::array();
    return k < list.size() && list[k].is_array() ? list[k] : none;
  };
  Json const& momenta = list_at(pair, "momenta");
  auto const at_rest = std::find(momenta.begin(), momenta.end(), Json{0, 0, 0}) - momenta.begin();
  return entry(entry(list_at(pair, "re"), number), at_rest);
}

void add_correlators(Page& page, Json const& answer) {
  Json propagators = list_at(answer, "propagators");
  if (propagators.empty() && !list_at(answer, "iterations").empty()) propagators.push_back(answer);
  page.add(solves_table(propagators), true);

  Panel correlators{{"C(t) (lattice units)", true}};
  Panel masses{{"effective mass (lattice units)"}};
  Panel residuals{{"residual, |b - M x| / |b|", true}};
  Panel iterations{{.label = "iterations", .whole_numbers = true}, {}, {{false, 0}}};
  for (auto const& one : propagators) {
    auto const name =
        propagators.size() > 1 ? fmt::format("{}, mass {:g}", text_in(one, "name"), number_in(one, "mass")) : "";
    auto const correlator = numbered_points(list_at(one, "pion_correlator"));
    add_curve(correlators, name, correlator);
    add_curve(masses, name, meson_masses(correlator));
    add_curve(residuals, name, numbered_points(list_at(one, "residuals")), Look::marks);
    add_curve(iterations, name, numbered_points(list_at(one, "iterations")), Look::marks);
    double const tolerance = number_in(one, "tolerance");
    auto& rules = residuals.rules;
    if (tolerance > 0 && std::none_of(rules.begin(), rules.end(), [&](Rule const& r) { return r.at == tolerance; }))
      rules.push_back({false, tolerance, "tolerance", true});
  }
  add_if_drawn(page, "Pion correlator", "", "t (lattice spacings)", correlators);
  add_if_drawn(page, "Effective mass of the pion",
               "From cosh m = (C(t-1) + C(t+1)) / 2C(t). One gauge field gives no error.", "t (lattice spacings)",
               masses);
  add_if_drawn(page, "Effective masses of mesons at rest", "", "t - t0 (lattice spacings)",
               hadron_masses(list_at(answer, "mesons"), {{15, "pion"}, {1, "rho"}}, meson_masses));
  add_if_drawn(page, "Effective masses of baryons at rest", "From m = ln(C(t) / C(t+1)), up to the lattice's middle.",
               "t - t0 (lattice spacings)",
               hadron_masses(list_at(answer, "baryons"), {{0, "nucleon"}, {2, "delta"}}, baryon_masses));
  add_if_drawn(page, "Residual of each solve", "", "solve", residuals);
  add_if_drawn(page, "Iterations of each solve", "", "solve", iterations);
}

}  // namespace granary::app::report
