#include "apps/kernels/fit/charts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "apps/kernels/fit/answer.hpp"
#include "apps/kernels/fit/fourier.hpp"
#include "apps/kernels/fit/spectrum.hpp"
#include "apps/report/datasets.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

using io::hdf5::Node;
using Look = Series::Look;

constexpr std::size_t most_parameters = 12;

/// As the muons decay, an asymmetry's errors grow until they would set the chart's scale. Says whether any bin went.
bool drop_noisy_end(std::vector<Bin>& bins) {
  double signal = 0;
  for (auto const& bin : bins) signal = std::fmax(signal, std::abs(bin.model));
  std::size_t const all = bins.size();
  while (bins.size() > all / 2 + 1 && bins.back().sigma > std::max(signal / 2, 5 * bins.front().sigma)) bins.pop_back();
  return bins.size() < all;
}

void add_spectrum(Page& page, Spectrum const& s, std::string const& title, bool alone) {
  std::string const x = s.asymmetry ? "time (µs)" : s.axis;
  std::string y = s.counts ? "counts in a bin" : "y";
  if (s.asymmetry) y = "asymmetry";
  std::size_t const points = s.x.size();
  std::size_t const turns = s.turns();
  std::size_t const most = alone && turns > most_model_points / 5 ? 4 * most_model_points : most_model_points;
  bool const too_fast = points > most && turns > most / 4;
  bool const envelope = too_fast && s.asymmetry;
  auto bins = envelope ? amplitudes(s, std::min(most_model_points / 4, turns / 6))
                       : rebinned(s, points, too_fast ? most_model_points : most);
  bool const cut = s.asymmetry && drop_noisy_end(bins);
  Chart whole = model_chart(bins, title, x, envelope ? "amplitude of the asymmetry" : y);
  whole.note = envelope ? "The precession is too fast to draw. This is its amplitude, in phase with the model."
                        : rebinning_note(bins) + (s.poisson ? "Errors are those that the model expects." : "");
  if (cut) whole.note += " Later ones, whose errors dwarf the signal, are not drawn.";
  whole.wide = alone && !too_fast;
  page.add(whole);
  if (!too_fast) return;
  auto const start = rebinned(s, std::clamp<std::size_t>(12 * points / turns, 24, points), 100);
  Chart close = model_chart(start, title + ", the first periods", x, y);
  close.note = rebinning_note(start);
  page.add(close);
}

/// For many small fits, how a parameter is distributed over those that converged.
void add_distribution(Page& page, Node const& fit, std::string const& name, Index column,
                      std::vector<double> const& status) {
  constexpr int bins = 50;
  auto const all = fit["value"].read(io::hdf5::Slab{{0, column}, {std::ssize(status), 1}}, false);
  std::vector<double> values;
  for (std::size_t row = 0; row < all.size(); ++row)
    if (status[row] == 0 && std::isfinite(all[row])) values.push_back(all[row]);
  std::sort(values.begin(), values.end());
  if (values.empty()) return;
  std::size_t const wild = values.size() / 1000;
  double const low = values[wild];
  double const high = values[values.size() - 1 - wild];
  double const width = (high - low) / bins;
  if (!(width > 0)) return;
  Series outline{"", Look::steps, 0, false, {{low, 0}}};
  for (int bin = 0; bin < bins; ++bin) {
    double const left = low + bin * width;
    auto const count = (bin + 1 < bins ? std::lower_bound(values.begin(), values.end(), low + (bin + 1) * width)
                                       : std::upper_bound(values.begin(), values.end(), high)) -
                       std::lower_bound(values.begin(), values.end(), left);
    outline.points.push_back({left, static_cast<double>(count),
                              fmt::format("{} fits from {} to {}", count, exact_text(left), exact_text(left + width))});
  }
  outline.points.push_back({high, 0});
  page.add(Chart{name + ", over the fits that converged",
                 wild > 0 ? "A thousandth at each end is left out." : "",
                 {name},
                 {{{.label = "fits", .whole_numbers = true}, {outline}, {}, 170}}});
}

void add_rows(Page& page, Node const& fit) {
  auto const list = fit.text("parameters");
  auto const names = io::split(list, ",");
  auto const shape = fit["status"].shape();
  if (shape.size() != 1) fit["status"].fail("is no list of values");
  fit["value"].require_shape({shape[0], std::ssize(names)}, "a row for each fit");
  require_room(3 * static_cast<double>(shape[0]));
  auto const status = fit["status"].read();
  for (std::size_t k = 0; k < std::min(names.size(), most_parameters); ++k)
    add_distribution(page, fit, std::string(names[k]), static_cast<Index>(k), status);
}

/// The key and the label of the condition that takes the most values; no key if none varies.
std::pair<char const*, char const*> varying_condition(Json const& answers) {
  std::pair<char const*, char const*> best{"", "file, in the order given"};
  std::size_t most = 1;
  for (auto const& condition :
       {std::pair{"temperature", "temperature (K)"}, {"field", "field (G)"}, {"energy", "energy (keV)"}}) {
    std::set<std::string> values;  // to three digits, since a steady one still wavers
    for (auto const& answer : answers)
      if (double const value = number_in(answer, condition.first); !std::isnan(value))
        values.insert(fmt::format("{:.3g}", value));
    if (values.size() > most) best = condition;
    most = std::max(most, values.size());
  }
  return best;
}

Table scan_table(Json const& answers) {
  Table table{
      "Files of the scan", {"file", "title", "temperature (K)", "field (G)", "reduced statistic", ""}, "llrrrl"};
  for (auto const& answer : answers) {
    if (!answer.is_object()) continue;
    auto const cell = [&](char const* key) { return value_text(answer.value(key, Json())); };
    table.rows.push_back({text_in(answer, "file"), text_in(answer, "title"), cell("temperature"), cell("field"),
                          rate_text(number_in(answer, "reduced_statistic")), shortcoming(answer)});
  }
  return table;
}

}  // namespace

void add_fit(Page& page, Node const& group, std::string const& title, std::size_t most_sets) {
  Node const fit = group["fit"];
  if (fit.has("status")) return add_rows(page, fit);
  auto const sets = group.has("sets") ? io::numbered(group["sets"]) : std::vector{group};
  bool const alone = sets.size() == 1 && most_sets > 1;
  for (std::size_t k = 0; k < std::min(sets.size(), most_sets) && !page.full(); ++k) {
    auto const which = fit.has_attribute("msr") ? fmt::format("RUN {}", k + 1) : fmt::format("set {}", k);
    auto const own_title = sets.size() == 1 ? title : fmt::format("{}: {}", title, which);
    if (sets[k].has("edges_y")) {
      for (auto const& summed : Spectrum::read_projections(sets[k], fit))
        add_spectrum(page, summed, fmt::format("{}, summed for each {}", own_title, summed.axis), false);
    } else {
      add_spectrum(page, Spectrum::read(sets[k], fit), own_title, alone);
    }
    add_fourier_chart(page, sets[k], own_title);
  }
  if (sets.size() > most_sets && most_sets > 1)
    page.say(fmt::format("These are the first {} of {} sets.", most_sets, sets.size()));
}

void add_scan(Page& page, Json const& answers) {
  auto const [key, label] = varying_condition(answers);
  std::vector<Series> parameters;
  double place = 0;
  for (auto const& answer : answers) {
    double const x = *key != '\0' ? number_in(answer, key) : ++place;
    if (!answer.contains("parameters") || !shortcoming(answer).empty()) continue;
    for (auto const& [name, parameter] : answer["parameters"].items()) {
      if (!parameter.is_object() || parameter.value("fixed", Json()) == true) continue;
      auto found = std::find_if(parameters.begin(), parameters.end(),
                                [&name = name](auto const& series) { return series.name == name; });
      if (found == parameters.end() && parameters.size() == 4 * most_parameters) continue;
      if (found == parameters.end()) found = parameters.insert(found, {name, Look::marks});
      double const value = number_in(parameter, "value");
      double const error = number_in(parameter, "error");
      found->points.push_back({x, value,
                               fmt::format("{}: {} = {} ± {}", io::excerpt(text_in(answer, "file"), 200), name,
                                           exact_text(value), exact_text(error)),
                               error});
    }
  }
  auto const left_out = std::ssize(answers) - ScanCounts(answers).converged;
  auto const note =
      left_out > 0 ? fmt::format("{} of the {} files gave no result; the table says why.", left_out, answers.size())
                   : "";
  for (auto& series : parameters) {
    auto const name = std::exchange(series.name, "");
    if (series.points.size() > 1)
      page.add(Chart{name + " across the scan",
                     note,
                     {.label = label, .whole_numbers = *key == '\0'},
                     {{{name}, {series}, {}, 170}}});
  }
  page.add(scan_table(answers));
}

}  // namespace granary::app::report
