// What a bin adds to a fit's sums, and how a kernel's threads hold their bins.
#pragma once

#include "core/fit/detail/interpreter.hpp"
#include "core/fit/host/model.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::fit::detail {

inline constexpr int threads = on_gpu ? 64 : 1;
inline constexpr int batch = on_gpu ? 4 : 8;
using ThreadSlots = Slots<batch, threads>;

inline Index slot_bytes(int slots) {
  return scratch_bytes<double>(Index{slots} * ThreadSlots::size);
}

inline int scratch_level_for(int slots) {
  return slot_bytes(slots) <= limits().scratch ? fast_scratch : 1;
}

/// A bin's part of the statistic, and the factors r and w of its derivatives.
struct Contribution {
  V statistic, r, w;
};

/// w is the expected curvature, 1 / mu, which empty bins do not upset. A mean of 0 is allowed where nothing was
/// counted.
KOKKOS_FORCEINLINE_FUNCTION Contribution poisson(V mu, V y) {
  auto const is_positive = mu > splat(double{least_mean});
  V const inverse = is_positive ? branchless::reciprocal_of_normal(mu) : V{};
  V const ratio = y * inverse;
  V const term = (mu - y) + (y > V{} ? y : V{}) * branchless::log_of_positive(ratio);
  auto const is_defined = is_positive | ((mu >= V{}) & (y <= V{}));
  return {is_defined ? 2.0 * magnitude(term) : splat(double{infinity}), 1.0 - ratio, inverse};
}

KOKKOS_FORCEINLINE_FUNCTION Contribution least_squares(V mu, V y, V sigma) {
  V const w = 1.0 / (sigma * sigma);
  V const r = w * (mu - y);
  return {r * (mu - y), r, w};
}

/// Of the first `count` lanes.
KOKKOS_FORCEINLINE_FUNCTION Contribution only_first(Contribution const& bin, int count) {
  if (count >= lanes<double>) return bin;
  auto const inside = lane_numbers<double>() < splat(static_cast<double>(count));
  return {inside ? bin.statistic : V{}, inside ? bin.r : V{}, inside ? bin.w : V{}};
}

/// Beyond the end, the last bin again.
KOKKOS_FORCEINLINE_FUNCTION V fetch(double const* values, int first, int count) {
  if (!on_gpu && first + lanes<double> <= count) return load(values + first);
  return generate<double>([&](int l) { return values[smaller(first + l, count - 1)]; });
}

}  // namespace granary::fit::detail
