// The Kubo-Toyabe functions in a longitudinal field, which have no closed form and are tabulated for each set of
// arguments.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace granary::fit::detail {

enum class Relaxation : std::uint8_t { static_gauss, static_lorentz, dynamic_gauss, dynamic_lorentz };

/// None of the rates is negative.
struct KuboToyabe {
  Relaxation kind = Relaxation::static_gauss;
  double frequency = 0;  ///< MHz
  double width = 0;      ///< per microsecond, like the hop rate
  double hop = 0;

  auto operator<=>(KuboToyabe const&) const = default;  // NOLINT(modernize-use-nullptr): the comparison with 0
};

/// On the host, and with shorter panels than the device's, so that comparing the two also checks their length.
std::vector<double> polarisation(KuboToyabe const& function, std::span<double const> times);

}  // namespace granary::fit::detail
