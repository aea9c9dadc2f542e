#include "core/musr/detail/aliasing.hpp"

#include <cmath>
#include <numbers>

namespace granary::musr {

bool is_aliased(fit::Curves const& curves, std::size_t set, std::vector<double> const& bin_centres) {
  constexpr std::size_t bins = 20;
  constexpr std::size_t samples = 8 * bins;
  if (bin_centres.size() <= bins) return false;
  // The samples lie unevenly, so that no frequency can hide from them too.
  double const step = (bin_centres[bins] - bin_centres[0]) / samples;
  std::vector<double> times(samples);
  for (std::size_t k = 0; k < samples; ++k) {
    auto const place = static_cast<double>(k);
    times[k] = bin_centres[0] + step * (place + std::fmod(place * place * std::numbers::phi, 1));
  }
  auto const model = curves.at(set, times);
  std::size_t turns = 0;
  double last_rise = 0;
  for (std::size_t k = 1; k < samples; ++k) {
    double const rise = model[k] - model[k - 1];
    if (!(std::abs(rise) > 1e-7 * std::abs(model[k]) + 1e-9)) continue;
    if (rise * last_rise < 0) ++turns;
    last_rise = rise;
  }
  return turns > bins + 3;
}

}  // namespace granary::musr
