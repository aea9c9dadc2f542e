// The two-point functions of a pair of propagators.
#pragma once

#include <granary/index.hpp>
#include <vector>

#include "core/wilson/host/momenta.hpp"

namespace granary::wilson {

/// As Chroma numbers them. There is a meson for each product of gamma matrices.
inline constexpr int meson_count = 16, baryon_count = 17, vector_current_count = 9, axial_current_count = 2;

struct SpectrumRequest {
  bool mesons = false, baryons = false, currents = false;
  bool time_reversal = false;  ///< average each baryon with its image, which runs backwards in time
  bool antiperiodic = false;   ///< in time, so that baryons change their sign across the boundary
  std::vector<MomentumClass> momenta = {};
};

struct Hadrons {
  Index momenta = 0, slices = 0;
  std::vector<double> values = {};  ///< by hadron, momentum, distance from the source, real and imaginary part

  /// Of a real part.
  [[nodiscard]] Index index(Index hadron, Index momentum, Index distance) const {
    return 2 * ((hadron * momenta + momentum) * slices + distance);
  }
  [[nodiscard]] Index count() const { return values.empty() ? 0 : std::ssize(values) / index(1, 0, 0); }
};

/// What was not asked for is empty.
struct Spectrum {
  std::vector<Momentum> momenta;
  Hadrons mesons, baryons;
  std::vector<std::vector<double>> vector_currents, axial_currents;  ///< at rest; by current and distance
};

}  // namespace granary::wilson
