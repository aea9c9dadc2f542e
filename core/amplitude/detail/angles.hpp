// Decay angles of two mesons in the reaction beam, recoil, meson 1, meson 2. A direction stands for its angles, so no
// trigonometric function is called.
#pragma once

#include <numbers>

#include "core/amplitude/detail/event.hpp"

namespace granary::amplitude::detail {

/// The direction of `momentum` on the axes y cross z, y and z.
KOKKOS_FORCEINLINE_FUNCTION ThreeVector on_axes(ThreeVector const& momentum, ThreeVector const& y,
                                                ThreeVector const& z) {
  return unit({dot(momentum, cross(y, z)), dot(momentum, y), dot(momentum, z)});
}

/// In the laboratory.
KOKKOS_FORCEINLINE_FUNCTION ThreeVector production_normal(Event const& event, ThreeVector const& beam) {
  return unit(cross(beam, -event[1].p));
}

/// Of meson 1, where z points away from the recoil.
KOKKOS_FORCEINLINE_FUNCTION ThreeVector helicity_direction(Event const& event, ThreeVector const& normal) {
  FourVector const meson = event[2];
  FourVector const pair = meson + event[3];
  return on_axes(meson.seen_from(pair), normal, unit(-event[1].seen_from(pair)));
}

/// Of meson 1, where z points along the beam.
KOKKOS_FORCEINLINE_FUNCTION ThreeVector gottfried_jackson_direction(Event const& event) {
  FourVector const meson = event[2];
  FourVector const pair = meson + event[3];
  ThreeVector const z = unit(event[0].seen_from(pair));
  return on_axes(meson.seen_from(pair), unit(cross(event[1].seen_from(pair), z)), z);
}

/// Y_lm with the Condon-Shortley phase.
struct Harmonic {
  int l, m;
  double norm;

  /// Reads l and m.
  explicit Harmonic(Arguments& arguments) : l(arguments.integer(0, 30)), m(arguments.integer(-l, l)) {
    arguments.require_particles(4, "a beam, a recoil and two mesons");
    double square = (2 * l + 1) / (4 * std::numbers::pi);
    for (int k = l - std::abs(m) + 1; k <= l + std::abs(m); ++k) square /= k;
    norm = std::sqrt(square);
    for (int k = 1; k <= std::abs(m); ++k) norm *= (m > 0 ? -1 : 1) * (2 * k - 1);
  }

  /// (x + iy)^m times a polynomial in z, which follows Legendre's recurrence.
  KOKKOS_FORCEINLINE_FUNCTION Complex<V> operator()(ThreeVector const& direction) const {
    int const order = m < 0 ? -m : m;
    V before{};
    V polynomial = runtime::splat(norm);
    for (int k = order + 1; k <= l; ++k) {
      V const next = ((2.0 * k - 1) * direction.z * polynomial - (k + order - 1.0) * before) * (1.0 / (k - order));
      before = polynomial;
      polynomial = next;
    }
    Complex<V> value{polynomial, V{}};
    for (int k = 0; k < order; ++k) value = value * complex(direction.x, m < 0 ? -direction.y : direction.y);
    return value;
  }
};

}  // namespace granary::amplitude::detail
