#include "apps/study/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"

namespace granary::app {

double count_of(std::string const& size) {
  double count = size.empty() ? std::nan("") : 1;
  for (auto const extent : io::split(size, "x")) count *= io::parse_number(extent).value_or(std::nan(""));
  return count;
}

int equal_axes(std::string const& size) {
  auto const extents = io::split(size, "x");
  bool const equal = count_of(size) > 0 && !extents.empty() &&
                     std::count(extents.begin(), extents.end(), extents.front()) == std::ssize(extents);
  return equal ? static_cast<int>(extents.size()) : 1;
}

std::string size_text(std::string const& size) {
  if (int const axes = equal_axes(size); axes > 1) return fmt::format("{}^{}", io::split(size, "x").front(), axes);
  auto const count = io::parse_integer(size);
  if (!count || *count < 100'000) return size;
  if ((*count & (*count - 1)) == 0) return fmt::format("2^{:.0f}", std::log2(*count));
  return count_text(static_cast<double>(*count));
}

std::string count_text(double count, int axes) {
  if (axes > 1) return fmt::format("{}^{}", count_text(std::pow(count, 1.0 / axes)), axes);
  double const step = std::pow(10, std::max(0.0, std::floor(std::log10(count)) - 1));
  double const rounded = std::round(count / step) * step;
  if (rounded >= 1e9) return fmt::format("{:g} billion", rounded / 1e9);
  if (rounded >= 1e6) return fmt::format("{:g} million", rounded / 1e6);
  return rounded >= 1e4 ? fmt::format("{:.0f},000", rounded / 1e3) : fmt::format("{:.0f}", rounded);
}

}  // namespace granary::app
