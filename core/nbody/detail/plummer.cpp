#include <cmath>
#include <numbers>

#include "core/nbody/host/driver.hpp"
#include "core/runtime/device/random.hpp"

namespace granary::nbody {
namespace {

constexpr std::uint32_t seed = 1911;

void point_anywhere(double length, runtime::UniformPair draw, double* vector) {
  double const z = 2 * draw.first - 1;
  double const across = length * std::sqrt(1 - z * z);
  vector[0] = across * std::cos(2 * std::numbers::pi * draw.second);
  vector[1] = across * std::sin(2 * std::numbers::pi * draw.second);
  vector[2] = length * z;
}

}  // namespace

// The sampling of Aarseth, Henon and Wielen (1974), without the outermost 0.1% of the mass.
State plummer_sphere(Index count) {
  constexpr double scale_radius = 3 * std::numbers::pi / 16;
  State state{std::vector<double>(3 * count), std::vector<double>(3 * count),
              std::vector<double>(count, 1 / static_cast<double>(count))};
  for (Index body = 0; body < count; ++body) {
    Index draws = 0;
    auto const draw = [&] { return runtime::uniform_pair(seed, body, draws++); };
    double const radius = 1 / std::sqrt(std::pow(0.999 * draw().first, -2.0 / 3) - 1);
    point_anywhere(scale_radius * radius, draw(), &state.position[3 * body]);

    // The speed, as a fraction q of the escape speed, has the density q^2 (1 - q^2)^3.5, which stays below 0.1.
    auto trial = draw();
    while (0.1 * trial.second > trial.first * trial.first * std::pow(1 - trial.first * trial.first, 3.5))
      trial = draw();
    double const escape = std::sqrt(2 / scale_radius) * std::pow(1 + radius * radius, -0.25);
    point_anywhere(trial.first * escape, draw(), &state.velocity[3 * body]);
  }
  return state;
}

}  // namespace granary::nbody
