#include "core/fft/host/range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <granary/error.hpp>
#include <limits>

namespace granary::fft {
namespace {

using runtime::Precision;

/// Below this, numbers lose digits.
double least_normal(Precision precision) {
  return precision == Precision::f32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
}

[[noreturn]] void refuse_range(double input, char const* fault, Precision precision) {
  throw InputError(fmt::format("the largest value of /data is {:g}, so {} for {}. Scale it{}.", input, fault,
                               name_of(precision), precision == Precision::f32 ? ", or use --precision f64" : ""));
}

}  // namespace

double check_input_range(runtime::Context const& context, std::span<double const> values, Precision precision) {
  // The highest real and imaginary parts, and then the negatives of the lowest.
  std::array<double, 4> extremes{};
  extremes.fill(-std::numeric_limits<double>::infinity());
  for (std::size_t k = 0; k < values.size(); ++k) {
    extremes[k % 2] = std::max(extremes[k % 2], values[k]);
    extremes[2 + k % 2] = std::max(extremes[2 + k % 2], -values[k]);
  }
  context.ranks.max(extremes);
  double const largest = *std::max_element(extremes.begin(), extremes.end());
  if (largest > 0 && largest < least_normal(precision)) refuse_range(largest, "all are too small", precision);

  // Differences at the level of f64's own rounding are no signal.
  double const variation = std::max(extremes[0] + extremes[2], extremes[1] + extremes[3]);
  if (precision == Precision::f32 && variation > 1e-14 * largest &&
      variation < 100 * std::numeric_limits<float>::epsilon() * largest)
    context.warn(fmt::format(
        "/data varies by only {:.3g} around {:.3g}, so in f32 all but the zero frequency is largely rounding. Use "
        "--precision f64, or subtract the mean.",
        variation, largest));
  return largest;
}

void require_output_range(double input, double output, double points, Precision precision) {
  double const most =
      precision == Precision::f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  // Where the input cannot explain such an output, it is left to fail verification.
  if (!std::isfinite(output) && input > most / (4 * points))
    refuse_range(input, "the transform's sums are too large", precision);
  if (input > 0 && output < least_normal(precision) && input < 2 * points * least_normal(precision))
    refuse_range(input, "its transform is too small", precision);
}

}  // namespace granary::fft
