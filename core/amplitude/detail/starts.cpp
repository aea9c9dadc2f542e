#include "core/amplitude/detail/starts.hpp"

#include <numbers>
#include <random>

namespace granary::amplitude::detail {

std::vector<double> random_start(Likelihood const& likelihood, std::span<Integrals const> integrals,
                                 std::span<ParameterRange const> ranges, std::uint32_t seed, std::uint32_t start) {
  // The standard fixes this engine's output, but not that of its distributions.
  std::mt19937_64 engine(std::uint64_t{seed} << 32 | start);
  auto const uniform = [&] { return (static_cast<double>(engine() >> 12) + 0.5) * 0x1p-52; };
  auto const given = likelihood.start();
  auto values = given;
  std::set<int> drawn;
  for (std::size_t r = 0; r < integrals.size(); ++r) {
    Channel const& channel = likelihood.channels[r];
    auto const& waves = channel.plan.waves;
    for (std::size_t a = 0; a < waves.size(); ++a) {
      double const unit_yield =
          std::norm(waves[a].scale.at(given)) * integrals[r].accepted[a * (waves.size() + 1)].real();
      if (waves[a].re.parameter < 0 || !(unit_yield > 0) || !drawn.insert(waves[a].re.parameter).second) continue;
      double const modulus = std::sqrt(0.5 * uniform() * channel.signal() / unit_yield);
      double const phase = waves[a].im.parameter < 0 ? 0 : 2 * std::numbers::pi * uniform();
      values[waves[a].re.parameter] = modulus * std::cos(phase);
      if (waves[a].im.parameter >= 0) values[waves[a].im.parameter] = modulus * std::sin(phase);
    }
  }
  for (auto const& [parameter, low, high] : ranges) values[parameter] = std::lerp(low, high, uniform());
  return values;
}

}  // namespace granary::amplitude::detail
