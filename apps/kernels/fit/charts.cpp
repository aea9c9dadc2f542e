#include "apps/kernels/fit/charts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/kernels/fit/fourier_chart.hpp"
#include "apps/kernels/fit/spectrum.hpp"
#include "apps/report/datasets.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

using io::hdf5::Node;
using Look = Series::Look;

constexpr std::size_t most_parameters = 12;

/// How one set is to be drawn.
struct SetLayout {
  std::string title;
  bool is_alone = false;  ///< the fit has no other set
  double room = 0;        ///< for its bins, in bytes
  io::MsrDisplay::Plot plot = {};
};

std::optional<Span> span_of(io::MsrDisplay::Limits const& limits) {
  return limits ? std::optional(Span{limits->first, limits->second}) : std::nullopt;
}

/// As the muons decay, an asymmetry's errors grow until they would set the chart's scale. None if they do not.
std::optional<Span> span_before_noise(std::vector<Bin> const& bins) {
  double signal = 0;
  for (auto const& bin : bins) signal = std::fmax(signal, std::abs(bin.model));
  std::size_t end = bins.size();
  while (end > bins.size() / 2 + 1 && bins[end - 1].sigma > std::max(signal / 2, 5 * bins.front().sigma)) --end;
  if (end == bins.size()) return std::nullopt;
  return Span{1.5 * bins[0].x - 0.5 * bins[1].x, (bins[end - 1].x + bins[end].x) / 2};
}

/// None if the span has no points.
FittedPoints points_within(FittedPoints const& all, Span span) {
  auto const first = std::lower_bound(all.x.begin(), all.x.end(), span.from) - all.x.begin();
  auto const end = std::upper_bound(all.x.begin() + first, all.x.end(), span.to) - all.x.begin();
  auto const part = [&](std::vector<double> const& values) {
    return values.empty() ? values : std::vector(values.begin() + first, values.begin() + end);
  };
  return {part(all.x), part(all.y), part(all.model), part(all.sigma)};
}

std::string label_of_y(Spectrum const& s) {
  if (s.asymmetry) return "asymmetry";
  return s.counts ? "counts in a bin" : "y";
}

/// A chart of `bins`, which stand for `points`. Those come into view as it is zoomed, as far as there is room for them.
Chart zoomable_chart(Spectrum const& s, FittedPoints const& points, std::vector<Bin> const& bins,
                     std::string const& title, double room) {
  Chart chart = model_chart(bins, title, s.axis, label_of_y(s));
  chart.points_note = io::trimmed(rebinning_note(bins));
  std::vector<std::string> notes;
  if (s.poisson) notes.emplace_back("Errors are those that the model expects.");
  if (bins.front().count > 1) {
    auto packed = packed_within(points, room);
    if (packed && packed->merged < bins.front().count) chart.bins = {std::move(*packed), label_of_y(s), HUGE_VAL};
    if (!chart.bins || chart.bins->packed.merged > 1)
      notes.push_back(fmt::format("Zooming ends at means of {}; report --max-size makes room for more.",
                                  chart.bins ? chart.bins->packed.merged : bins.front().count));
  }
  chart.note = fmt::format("{}", fmt::join(notes, " "));
  return chart;
}

/// Means would wipe the oscillation out. So one chart has the whole, and another a few periods.
void add_fast_oscillation(Page& page, Spectrum const& s, SetLayout const& layout, std::size_t turns) {
  constexpr double most_turns_in_view = 160;
  double const points_in_turn = static_cast<double>(s.x.size()) / static_cast<double>(turns);
  auto const plotted = layout.plot.x ? points_within(s, *span_of(layout.plot.x)) : FittedPoints();
  bool const plot_is_close =
      !plotted.x.empty() && static_cast<double>(plotted.x.size()) <= most_turns_in_view * points_in_turn;
  std::size_t const first_points = std::clamp<std::size_t>(12 * s.x.size() / turns, 24, s.x.size());
  auto const few = plot_is_close ? plotted : points_within(s, {s.x.front(), s.x[first_points - 1]});
  Chart close = zoomable_chart(s, few, rebinned(few, few.x.size(), plot_is_close ? 400 : 100),
                               layout.title + (plot_is_close ? ", the PLOT block's range" : ", the first periods"),
                               layout.room / 2);
  if (plot_is_close) close.panels.front().y.opening = span_of(layout.plot.y);

  auto const bins = s.asymmetry ? amplitudes(s, std::min(most_model_points / 4, turns / 6))
                                : rebinned(s, s.x.size(), most_model_points);
  Chart whole = zoomable_chart(s, s, bins, layout.title,
                               layout.room - (close.bins ? static_cast<double>(close.bins->packed.json.size()) : 0));
  if (layout.plot.x && !plot_is_close) whole.x.opening = span_of(layout.plot.x);
  if (s.asymmetry) {
    whole.panels.front().y.label = "amplitude of the asymmetry";
    whole.points_note = "The precession is too fast to draw. This is its amplitude, in phase with the model.";
    if (!whole.x.opening) whole.x.opening = span_before_noise(bins);
    if (whole.bins)
      whole.bins->most_in_view = most_turns_in_view * points_in_turn / static_cast<double>(whole.bins->packed.merged);
    if (whole.bins && whole.bins->most_in_view < most_turns_in_view) {
      whole.bins.reset();
      whole.note = "There is no room for its bins; report --max-size makes more.";
    }
  }
  page.add(whole);
  page.add(close);
}

void add_spectrum(Page& page, Spectrum const& s, SetLayout const& layout) {
  std::size_t const turns = s.turns();
  std::size_t const most = layout.is_alone && turns > most_model_points / 5 ? 4 * most_model_points : most_model_points;
  if (s.x.size() > most && turns > most / 4) return add_fast_oscillation(page, s, layout, turns);
  auto const bins = rebinned(s, s.x.size(), most);
  Chart chart = zoomable_chart(s, s, bins, layout.title, layout.room);
  chart.wide = layout.is_alone;
  chart.x.opening = span_of(layout.plot.x);
  chart.panels.front().y.opening = span_of(layout.plot.y);
  if (s.asymmetry && !chart.x.opening) chart.x.opening = span_before_noise(bins);
  page.add(chart);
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
    outline.points.push_back({left, static_cast<double>(count), fmt::format("up to {:.6g}", left + width)});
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

}  // namespace

io::MsrDisplay display_of(Node const& group) {
  return group.has("fit") && group["fit"].has_attribute("msr") ? io::msr_display(group["fit"].text("msr"))
                                                               : io::MsrDisplay();
}

void add_fit(Page& page, Node const& group, std::string const& title, std::size_t most_sets, double room) {
  Node const fit = group["fit"];
  if (fit.has("status")) return add_rows(page, fit);
  auto const display = display_of(group);
  auto const sets = group.has("sets") ? io::numbered(group["sets"]) : std::vector{group};
  std::size_t const drawn = std::min(sets.size(), most_sets);
  auto const points_of = [&](std::size_t k) {
    auto const shape = sets[k]["model"].shape();
    return std::accumulate(shape.begin(), shape.end(), 0.0);
  };
  double all_points = 0;
  for (std::size_t k = 0; k < drawn; ++k) all_points += points_of(k);

  for (std::size_t k = 0; k < drawn && !page.full(); ++k) {
    auto const which = fit.has_attribute("msr") ? fmt::format("RUN {}", k + 1) : fmt::format("set {}", k);
    SetLayout layout{sets.size() == 1 ? title : fmt::format("{}: {}", title, which), sets.size() == 1 && most_sets > 1,
                     room * points_of(k) / all_points};
    if (display.plots.contains(k)) layout.plot = display.plots.at(k);
    if (sets[k].has("edges_y")) {
      for (auto const& summed : Spectrum::read_projections(sets[k], fit))
        add_spectrum(page, summed,
                     {fmt::format("{}, summed for each {}", layout.title, summed.axis), false, layout.room / 2});
      continue;
    }
    auto spectrum = Spectrum::read(sets[k], fit);
    spectrum.is_timed_in_seconds = display.is_timed_in_seconds;
    if (display.has_times || spectrum.asymmetry) spectrum.axis = display.is_timed_in_seconds ? "time (s)" : "time (µs)";
    add_spectrum(page, spectrum, layout);
    add_fourier_chart(page, sets[k], spectrum, layout.title, layout.is_alone ? 8000 : 1000);
  }
  if (sets.size() > most_sets && most_sets > 1)
    page.say(fmt::format("These are the first {} of {} sets.", most_sets, sets.size()));
}

}  // namespace granary::app::report
