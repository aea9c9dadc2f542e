#include "apps/kernels/fit/fourier_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "apps/report/datasets.hpp"
#include "core/musr/host/fourier.hpp"
#include "core/runtime/host/numbers.hpp"

namespace granary::app::report {
namespace {

struct FourierCurves {
  std::vector<double> axis, data, model;
  std::string units;
  std::string note;
  std::optional<Span> range = {};
};

FourierCurves stored_fourier(io::hdf5::Node const& group, bool is_timed_in_seconds) {
  auto const shape = group["axis"].shape();
  if (shape.size() != 1) group["axis"].fail("is no list of values");
  require_room(4 * static_cast<double>(shape[0]));
  FourierCurves curves{group["axis"].read(), read_column(group, "power", shape[0]),
                       read_column(group, "model_power", shape[0]), group.text("units"),
                       "Apodisation: " + group.text("apodisation") + '.'};
  if (is_timed_in_seconds && curves.units.starts_with('M')) curves.units.erase(0, 1);  // MHz and Mc/s
  if (group.has_attribute("from")) curves.range = {group.number("from"), group.number("to")};
  return curves;
}

/// Empty unless the points are evenly spaced. Late bins are noisy, so a window damps them.
FourierCurves computed_fourier(Spectrum const& s) {
  std::size_t const count = s.x.size();
  if (count < 16 || !runtime::all_finite(s.y) || !runtime::all_finite(s.model)) return {};
  double const bin = (s.x.back() - s.x.front()) / static_cast<double>(count - 1);
  auto const is_uneven = [&](double a, double b) { return !(std::abs(b - a - bin) < 0.01 * bin); };
  if (std::adjacent_find(s.x.begin(), s.x.end(), is_uneven) != s.x.end()) return {};
  musr::FourierRequest const request{.apodisation = musr::apodisations.back()};
  auto const padded = static_cast<double>(request.padded(count));
  require_room(8 * padded);
  FourierCurves curves{
      {},
      musr::fourier_amplitudes(s.y, request),
      musr::fourier_amplitudes(s.model, request),
      s.is_timed_in_seconds ? "Hz" : "MHz",
      fmt::format("Apodisation: {}. Fit with --fourier to choose it, or the units.", request.apodisation.name)};
  for (std::size_t k = 0; k < curves.data.size(); ++k) curves.axis.push_back(static_cast<double>(k) / (bin * padded));
  return curves;
}

/// Around the frequencies at which the model has a twentieth of its peak or more.
std::optional<Span> span_of_lines(FourierCurves const& curves) {
  auto const& model = curves.model;
  double const least = *std::max_element(model.begin(), model.end()) / 20;
  auto const is_high = [&](double value) { return value > least; };
  auto const first = std::find_if(model.begin(), model.end(), is_high);
  if (first == model.end()) return std::nullopt;
  double const from = curves.axis[first - model.begin()];
  double const to = curves.axis[model.rend() - std::find_if(model.rbegin(), model.rend(), is_high) - 1];
  double const margin = 2 * (to - from + curves.axis[1] - curves.axis[0]);
  return Span{std::max(0.0, from - margin), std::min(curves.axis.back(), to + margin)};
}

/// All points in the span if they are few enough, and elsewhere the highest of each stretch, so that no line is lost.
std::set<std::size_t> fourier_points_kept(FourierCurves const& curves, std::optional<Span> span, std::size_t most) {
  auto const& axis = curves.axis;
  std::set<std::size_t> kept;
  auto const keep_peaks = [&](std::size_t first, std::size_t end, std::size_t count) {
    std::size_t const stride = std::max<std::size_t>(1, (end - first + count - 1) / count);
    for (; first < end; first += stride)
      for (auto const* values : {&curves.data, &curves.model}) {
        auto const stretch = std::span(*values).subspan(first, std::min(stride, end - first));
        kept.insert(first + (std::max_element(stretch.begin(), stretch.end()) - stretch.begin()));
      }
  };
  keep_peaks(0, axis.size(), axis.size() <= most ? most : most / 4);
  if (span)
    keep_peaks(std::lower_bound(axis.begin(), axis.end(), span->from) - axis.begin(),
               std::upper_bound(axis.begin(), axis.end(), span->to) - axis.begin(), most / 2);
  return kept;
}

}  // namespace

void add_fourier_chart(Page& page, io::hdf5::Node const& set, Spectrum const& spectrum, std::string const& title,
                       std::size_t most) {
  if (!set.has("fourier") && !spectrum.asymmetry) return;
  auto const curves =
      set.has("fourier") ? stored_fourier(set["fourier"], spectrum.is_timed_in_seconds) : computed_fourier(spectrum);
  if (curves.axis.size() < 2) return;
  auto const span = curves.range ? curves.range : span_of_lines(curves);
  Series data{"data", Series::Look::line, 0};
  Series model{"model", Series::Look::line, 1};
  for (std::size_t const k : fourier_points_kept(curves, span, most)) {
    data.points.push_back({curves.axis[k], curves.data[k]});
    model.points.push_back({curves.axis[k], curves.model[k]});
  }
  bool const is_field = curves.units == "Gauss" || curves.units == "Tesla";
  page.add(Chart{
      title + ", Fourier spectrum",
      curves.note + (data.points.size() < curves.axis.size() ? " Where points crowd, the highest are drawn." : ""),
      {.label = fmt::format("{} ({})", is_field ? "field" : "frequency", curves.units), .opening = span},
      {{{"amplitude"}, {data, model}, {}, 285}}});
}

}  // namespace granary::app::report
