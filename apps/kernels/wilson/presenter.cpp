#include "apps/kernels/wilson/presenter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/kernels/wilson/charts.hpp"
#include "apps/text/answer_text.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// A stored answer may have been edited.
std::string cell(Json const& object, char const* key, char const* format, std::optional<std::size_t> k = std::nullopt) {
  if (!object.contains(key) || (k && !(object[key].is_array() && *k < object[key].size()))) return "-";
  Json const& value = k ? object[key][*k] : object[key];
  if (value.is_string()) return io::excerpt(value.get<std::string>());
  return value.is_number() ? fmt::format(fmt::runtime(format), value.get<double>()) : "-";
}

/// The least and the greatest number of a list.
std::pair<double, double> range_in(Json const& object, char const* key) {
  std::pair range{std::nan(""), std::nan("")};
  for (auto const& value : list_at(object, key))
    if (value.is_number())
      range = {std::fmin(range.first, value.get<double>()), std::fmax(range.second, value.get<double>())};
  return range;
}

/// Whether it converged, and its correlator.
std::string propagator_text(Json const& one) {
  std::string ending = io::excerpt(text_in(one, "ending"));
  if (ending.empty()) ending = one.value("converged", Json()) == false ? "not converged" : "converged";
  auto const [fewest, most] = range_in(one, "iterations");
  std::string text = fmt::format(
      "\n{}: mass {}, {}\n{} in {} to {}: {} iterations", cell(one, "name", "{}"), cell(one, "mass", "{:.10g}"), ending,
      cell(one, "solver", "{}"), cell(one, "precision", "{}"), cell(one, "tolerance", "{:g}"),
      fewest < most ? fmt::format("{:.0f} to {:.0f}", fewest, most) : fmt::format("{:.0f}", most));
  if (double const residual = range_in(one, "residuals").second; residual < 1)
    text += fmt::format(", residual {:.2e} at most", residual);
  text += fmt::format(", {} at a time, {} s\n", cell(one, "sides", "{:g}"), cell(one, "seconds", "{:.3g}"));
  std::vector<Row> slices{{"t", "pion_correlator"}};
  for (std::size_t t = 0; t < list_at(one, "pion_correlator").size(); ++t)
    slices.push_back({std::to_string(t), cell(one, "pion_correlator", "{:.10e}", t)});
  return slices.size() > 1 ? text + table_text(slices, "rr") : text;
}

/// The best known of a pair's hadrons, at rest. `chosen` has their numbers and titles.
std::string hadrons_text(Json const& pair, char const* kind, std::vector<std::pair<int, char const*>> const& chosen) {
  Json const& momenta = list_at(pair, "momenta");
  std::vector<Row> rows{{"t - t0"}};
  for (auto const& [number, title] : chosen) {
    Json const& slices = report::hadron_at_rest(pair, number);
    rows[0].emplace_back(title);
    for (std::size_t t = 0; t < slices.size(); ++t) {
      if (t + 1 == rows.size()) rows.push_back({std::to_string(t)});
      Json const& value = slices[t];
      rows[t + 1].push_back(value.is_number() ? fmt::format("{:.10e}", value.get<double>()) : "-");
    }
  }
  return fmt::format(
      "\n{} of {} and {}: {} source, {} sink, t0 = {}\nFour of the {} follow, at rest. --json and "
      "the output files have all, with {} moment{}.\n{}",
      kind, cell(pair, "first", "{}"), cell(pair, "second", "{}"), cell(pair, "source", "{}"), cell(pair, "sink", "{}"),
      cell(pair, "t0", "{:g}"), list_at(pair, "re").size(), momenta.size(), momenta.size() == 1 ? "um" : "a",
      table_text(rows, "rrrrr"));
}

class WilsonPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("plaquette"); }

  [[nodiscard]] std::string text(Json const& answer) const override {
    std::string text;
    for (auto const& one : list_at(answer, "propagators"))
      if (one.is_object()) text += propagator_text(one);
    for (auto const& name : list_at(answer, "unfinished"))
      text += fmt::format("\n{}: not finished\n", io::excerpt(value_text(name)));
    for (auto const& pair : list_at(answer, "mesons"))
      if (pair.is_object())
        text +=
            hadrons_text(pair, "mesons",
                         {{15, "pion (gamma 15)"}, {1, "rho (gamma 1)"}, {0, "a0 (gamma 0)"}, {14, "a1 (gamma 14)"}});
    for (auto const& pair : list_at(answer, "baryons"))
      if (pair.is_object())
        text += hadrons_text(pair, "baryons",
                             {{0, "nucleon (0)"}, {1, "lambda (1)"}, {2, "delta (2)"}, {9, "unpolarised (9)"}});
    for (auto const& pair : list_at(answer, "currents"))
      if (pair.is_object())
        text += fmt::format("\ncurrents of {} and {}: --json and the output files have them.\n",
                            cell(pair, "first", "{}"), cell(pair, "second", "{}"));
    return text + Presenter::text(answer);
  }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    bool const failed = answer.value("converged", Json()) == false;
    std::string sentence = fmt::format("The gauge field's plaquette is {:.8g}.", number_in(answer, "plaquette"));
    if (failed)
      sentence += list_at(answer, "unfinished").empty() ? " A solve did not converge." : " A solve was not finished.";
    else if (std::size_t const made = list_at(answer, "propagators").size(); made > 0)
      sentence += made == 1 ? " The propagator converged." : fmt::format(" All {} propagators converged.", made);
    return {sentence, failed};
  }

  void draw(report::Page& page, io::hdf5::Node const& /*file*/, Json const& answer) const override {
    if (answer.contains("pion_correlator")) report::add_correlators(page, answer);
    page.add(values_table(answer));
  }
};

}  // namespace

Presenter const& wilson_presenter() {
  static WilsonPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
