#include "apps/kernels/minimize/model_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/text/table.hpp"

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
    data.points.push_back({bin.x, bin.y,
                           fmt::format("at {}: {}{}; model {}", exact_text(bin.x), exact_text(bin.y),
                                       has_errors ? fmt::format(" ± {:.4g}", bin.sigma) : "", exact_text(bin.model)),
                           bin.sigma});
    model.points.push_back({bin.x, bin.model});
    residuals.points.push_back({bin.x, residual, exact_text(residual)});
  }
  return {title,
          "",
          {x},
          {{{y}, {data, model}, {}, 200}, {{has_errors ? "residual / σ" : "residual"}, {residuals}, {{false, 0}}, 75}}};
}

}  // namespace granary::app::report
