#include "core/amplitude/detail/starts.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace granary::amplitude::detail {
namespace {

/// The elements that Schilling, Seyboth and Wolf give for random helicity amplitudes of a natural and an unnatural
/// exchange. Their angular distribution is nowhere negative.
std::array<double, 9> random_density_matrix(std::function<double()> const& uniform) {
  std::array<double, 9> elements{};
  double trace = 0;
  for (double const naturality : {1, -1}) {
    // By the meson's helicity plus 1, for a photon of helicity +1. Parity gives those for -1.
    std::array<std::complex<double>, 3> plus;
    for (auto& amplitude : plus) amplitude = {2 * uniform() - 1, 2 * uniform() - 1};
    std::array const minus{naturality * plus[2], -naturality * plus[1], naturality * plus[0]};
    auto const product = [](auto const& x, int a, auto const& y, int b) { return x[a + 1] * std::conj(y[b + 1]); };
    auto const rho0 = [&](int a, int b) { return (product(plus, a, plus, b) + product(minus, a, minus, b)).real(); };
    auto const rho1 = [&](int a, int b) { return (product(minus, a, plus, b) + product(plus, a, minus, b)).real(); };
    auto const im_rho2 = [&](int a, int b) { return (product(minus, a, plus, b) - product(plus, a, minus, b)).real(); };
    std::array const own{rho0(0, 0), rho0(1, 0),  rho0(1, -1),   rho1(1, 1),    rho1(0, 0),
                         rho1(1, 0), rho1(1, -1), im_rho2(1, 0), im_rho2(1, -1)};
    for (std::size_t k = 0; k < own.size(); ++k) elements[k] += own[k];
    trace += rho0(0, 0) + 2 * rho0(1, 1);
  }
  for (double& element : elements) element /= trace;
  return elements;
}

}  // namespace

std::vector<double> random_start(Likelihood const& likelihood, std::span<Integrals const> integrals,
                                 Settings const& settings, std::uint32_t start) {
  // The standard fixes this engine's output, but not that of its distributions.
  std::mt19937_64 engine(std::uint64_t{settings.seed} << 32 | start);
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
  if (settings.density_matrix) {
    auto const elements = random_density_matrix(uniform);
    auto const& parameters = likelihood.model.parameters;
    for (std::size_t k = 0; k < elements.size(); ++k)
      if (int const place = (*settings.density_matrix)[k]; place >= 0)
        values[place] = std::clamp(elements[k], parameters[place].lower, parameters[place].upper);
  }
  for (auto const& [parameter, low, high] : settings.ranges) values[parameter] = std::lerp(low, high, uniform());
  return values;
}

}  // namespace granary::amplitude::detail
