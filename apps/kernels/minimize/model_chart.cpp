#include "apps/kernels/minimize/model_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace granary::app::report {

std::vector<Bin> rebinned(FittedPoints const& fitted, std::size_t points, std::size_t most) {
  std::size_t const width = (points + most - 1) / most;
  std::vector<Bin> bins;
  for (std::size_t first = 0; first < points; first += width) {
    Bin sum{.count = std::min(width, points - first)};
    for (std::size_t i = first; i < first + sum.count; ++i) {
      sum.x += fitted.x[i];
      sum.y += fitted.y[i];
      sum.model += fitted.model[i];
      if (!fitted.sigma.empty()) sum.sigma += fitted.sigma[i] * fitted.sigma[i];
    }
    auto const n = static_cast<double>(sum.count);
    bins.push_back({sum.x / n, sum.y / n, sum.model / n, std::sqrt(sum.sigma) / n, sum.count});
  }
  return bins;
}

std::optional<PackedBins> packed_within(FittedPoints const& fitted, double bytes) {
  constexpr double least_bytes = 10'000;
  FittedPoints sound;
  for (std::size_t i = 0; i < fitted.x.size(); ++i) {
    double const sigma = fitted.sigma.empty() ? 0 : fitted.sigma[i];
    if (!(std::abs(fitted.x[i]) + std::abs(fitted.y[i]) + std::abs(fitted.model[i]) + std::abs(sigma) < 1e150))
      continue;
    sound.x.push_back(fitted.x[i]);
    sound.y.push_back(fitted.y[i]);
    sound.model.push_back(fitted.model[i]);
    if (!fitted.sigma.empty()) sound.sigma.push_back(sigma);
  }
  if (sound.x.empty() || bytes < least_bytes) return std::nullopt;
  PackedBins packed = pack_bins(sound.x, sound.y, sound.model, sound.sigma);
  while (static_cast<double>(packed.json.size()) > bytes) {
    double const part = std::min(0.9, bytes / static_cast<double>(packed.json.size()));
    auto const bins =
        rebinned(sound, sound.x.size(), static_cast<std::size_t>(part * static_cast<double>(packed.count)));
    auto const column = [&](double Bin::*member) {
      std::vector<double> values(bins.size());
      std::transform(bins.begin(), bins.end(), values.begin(), [&](Bin const& bin) { return bin.*member; });
      return values;
    };
    packed = pack_bins(column(&Bin::x), column(&Bin::y), column(&Bin::model),
                       sound.sigma.empty() ? std::vector<double>() : column(&Bin::sigma));
    packed.merged = bins.front().count;
  }
  return packed;
}

std::string rebinning_note(std::vector<Bin> const& bins) {
  return bins.front().count > 1 ? fmt::format("Each point is the mean of {} fitted ones. ", bins.front().count) : "";
}

Chart model_chart(std::vector<Bin> const& bins, std::string const& title, std::string const& x, std::string const& y) {
  using Look = Series::Look;
  bool const has_errors = std::any_of(bins.begin(), bins.end(), [](Bin const& bin) { return bin.sigma > 0; });
  Look const look = bins.size() > 60 ? Look::dots : Look::marks;
  Series data{"data", look, 0};
  Series model{"model", Look::line, 1};
  Series residuals{"", look, 0};
  for (auto const& bin : bins) {
    double const residual = (bin.y - bin.model) / (has_errors ? bin.sigma : 1);
    data.points.push_back({.x = bin.x, .y = bin.y, .error = bin.sigma});
    model.points.push_back({bin.x, bin.model});
    residuals.points.push_back({bin.x, residual});
  }
  return {title,
          "",
          {x},
          {{{y}, {data, model}, {}, 200}, {{has_errors ? "residual / σ" : "residual"}, {residuals}, {{false, 0}}, 75}}};
}

}  // namespace granary::app::report
