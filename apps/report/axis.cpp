#include "apps/report/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace granary::app::report {
namespace {

/// As in 0.02, 500, 20k, 1M or 1e-8. An axis whose `step` is small has no k.
std::string short_text(double value, int digits, double step) {
  for (auto const& [unit, suffix] : {std::pair{1e9, "G"}, {1e6, "M"}, {1e3, "k"}})
    if (step >= 1e4 && std::abs(value) >= unit && std::abs(value) < 1e12)
      return fmt::format("{:.{}g}{}", value / unit, std::max(digits, 3), suffix);
  auto text = fmt::format("{:.{}g}", value, std::max(digits, step < 1e4 ? 7 : 1));
  for (char const* padded : {"e-0", "e+"})
    if (auto const at = text.find(padded); at != std::string::npos)
      text.erase(at + std::string_view(padded).size() - 1, 1);
  return text;
}

/// The one of 1, 2, 5 and 10 that is near a number between 1 and 10.
double round_step(double number) {
  if (number < 1.5) return 1;
  if (number < 3.2) return 2;
  return number < 7 ? 5 : 10;
}

/// Multiples of 1, 2 or 5 times a power of ten.
std::vector<Tick> even_ticks(double low, double high, int wanted, bool whole_numbers) {
  double const rough = std::max((high - low) / wanted, whole_numbers ? 1.0 : 0.0);
  double const power = std::pow(10, std::floor(std::log10(rough)));
  double const step = power * round_step(rough / power);
  int const digits = 2 + static_cast<int>(std::log10(std::max(std::abs(low), std::abs(high)) / step));
  std::vector<Tick> ticks;
  for (int k = 0; k <= 2 * wanted; ++k) {
    double const value = (std::ceil(low / step) + k) * step + 0.0;
    if (value <= high) ticks.push_back({value, short_text(value, digits, step)});
  }
  return ticks;
}

}  // namespace

bool Scale::can_show(double value) const {
  return std::abs(value) < 1e200 && (!axis_.logarithmic || value > 1e-200);
}

void Scale::include(double value) {
  if (!can_show(value)) return;
  double const along = axis_.logarithmic ? std::log10(value) : value;
  low_ = std::min(low_, along);
  high_ = std::max(high_, along);
}

void Scale::lay(double from, double to) {
  from_ = from;
  to_ = to;
  if (!axis_.categories.empty()) {
    low_ = static_cast<double>(axis_.categories.size()) - 0.5;
    high_ = -0.5;
    return;
  }
  if (low_ > high_) low_ = high_ = 0;
  double const size = std::max(std::abs(low_), std::abs(high_));
  bool const flat = high_ - low_ <= std::max(1e-13 * size, 1e-200);
  double const margin = !flat               ? axis_.padding * (high_ - low_)
                        : axis_.logarithmic ? 0.3
                        : size > 1e-200     ? 0.1 * size
                                            : 1;
  low_ -= margin;
  high_ += margin;
}

void Scale::match(Scale const& other) {
  double const wanted = std::abs((other.high_ - other.low_) / (other.to_ - other.from_) * (to_ - from_));
  double const margin = std::max(0.0, wanted - (high_ - low_)) / 2;
  low_ -= margin;
  high_ += margin;
}

double Scale::place(double value) const {
  double const along = axis_.logarithmic ? std::log10(std::max(value, 1e-200)) : value;
  return from_ + (to_ - from_) * std::clamp((along - low_) / (high_ - low_), 0.0, 1.0);
}

std::vector<Tick> Scale::decade_ticks(int wanted) const {
  int const stride = static_cast<int>(std::ceil((high_ - low_) / (wanted + 2)));
  std::vector<Tick> ticks;
  for (auto decade = static_cast<int>(std::floor(low_)); decade <= high_; ++decade)
    for (int const first : {1, 2, 5}) {
      double const value = first * std::pow(10, decade);
      bool const wanted_here = first == 1 ? decade % stride == 0 : 3 * (high_ - low_) <= wanted + 2;
      if (wanted_here && std::log10(value) >= low_ && std::log10(value) <= high_)
        ticks.push_back({value, short_text(value, 1, value)});
    }
  return ticks;
}

std::vector<Tick> Scale::ticks(int wanted) const {
  std::vector<Tick> ticks;
  ticks.reserve(axis_.categories.size());
  for (auto const& name : axis_.categories) ticks.push_back({static_cast<double>(ticks.size()), name});
  if (!ticks.empty()) return ticks;
  if (!axis_.logarithmic) return even_ticks(low_, high_, wanted, axis_.whole_numbers);
  return high_ - low_ > 0.9 ? decade_ticks(wanted) : even_ticks(std::pow(10, low_), std::pow(10, high_), wanted, false);
}

}  // namespace granary::app::report
