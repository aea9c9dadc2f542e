// Decay angles of two mesons in the reaction beam, recoil, meson 1, meson 2. A direction stands for its angles, so no
// trigonometric function is called.
#pragma once

#include <numbers>

#include "core/amplitude/detail/event.hpp"
#include "core/amplitude/detail/spin.hpp"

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

/// The beam's linear polarisation.
struct Polarisation {
  double along_x = 0, along_y = 0, fraction = 0;
  Histogram by_energy;
  bool in_beam = true;  ///< the beam runs along z, and its px and py hold the polarisation

  void turn_to(double degrees) {
    in_beam = false;
    along_x = std::cos(degrees * std::numbers::pi / 180);
    along_y = std::sin(degrees * std::numbers::pi / 180);
  }
  /// A number, or a file and a histogram.
  void read_fraction(Arguments& arguments) {
    if (arguments.next_is_value() || arguments.left() < 2) {
      fraction = arguments.number(0, 1);
    } else {
      by_energy = arguments.histogram();
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION FourVector beam(Event const& event) const {
    FourVector const photon = event[0];
    return in_beam ? FourVector{photon.e, {V{}, V{}, photon.p.z}} : photon;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ThreeVector beam_direction(Event const& event) const {
    return in_beam ? ThreeVector{V{}, V{}, runtime::splat(1.0)} : unit(event[0].p);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ThreeVector axis(Event const& event) const {
    return {in_beam ? event[0].p.x : runtime::splat(along_x), in_beam ? event[0].p.y : runtime::splat(along_y), V{}};
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION V degree(Event const& event) const {
    if (in_beam) return sqrt(dot(axis(event), axis(event)));
    return by_energy.bins > 0 ? event.look_up(by_energy, event[0].e) : runtime::splat(fraction);
  }
  /// exp(i Phi), for the production plane with this normal.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Complex<V> against_plane(Event const& event,
                                                                     ThreeVector const& normal) const {
    ThreeVector e = axis(event);
    e.x = dot(e, e) == V{} ? runtime::splat(1.0) : e.x;
    ThreeVector const turn = unit({dot(beam_direction(event), cross(e, normal)), dot(normal, e), V{}});
    return {dot(turn, turn) == V{} ? runtime::splat(1.0) : turn.x, turn.y};
  }
};

/// Y_lm, if `norm` is harmonic_norm(l, m). It is (x + iy)^m times a polynomial in z, which follows Legendre's
/// recurrence.
KOKKOS_FORCEINLINE_FUNCTION Complex<V> harmonic_of(int l, int m, double norm, ThreeVector const& direction) {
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

/// Y_lm with the Condon-Shortley phase.
struct Harmonic {
  int l, m;
  double norm;

  /// Reads l and m.
  explicit Harmonic(Arguments& arguments)
      : l(arguments.integer(0, 30)), m(arguments.integer(-l, l)), norm(harmonic_norm(l, m)) {
    arguments.require_particles(4, "a beam, a recoil and two mesons");
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<V> operator()(ThreeVector const& direction) const {
    return harmonic_of(l, m, norm, direction);
  }
};

KOKKOS_FORCEINLINE_FUNCTION FourVector value_of(Quantity const& quantity, Event const& event) {
  using Kind = Quantity::Kind;
  FourVector const own = event.sum(quantity.a);
  if (quantity.kind == Kind::momentum) return own;
  FourVector const frame = event.sum(quantity.b);
  FourVector const recoil = event.sum(quantity.c);
  ThreeVector const away = -recoil.seen_from(frame);
  ThreeVector const other = event.sum(quantity.kind == Kind::cascade ? quantity.d : 1).seen_from(frame);
  ThreeVector y = cross(other, away);
  if (quantity.kind == Kind::helicity) y = cross(event[0].p, -recoil.p);
  if (quantity.kind == Kind::cascade) y = -y;
  // In a decay of a daughter, the normal to the production plane is not at a right angle to z.
  ThreeVector const z = unit(quantity.kind == Kind::gottfried_jackson ? other : away);
  ThreeVector const x = unit(cross(y, z));
  ThreeVector const direction = unit(own.seen_from(frame));
  ThreeVector const across = cross(direction, z);
  return {sqrt(dot(across, across)), {dot(direction, x), dot(direction, cross(z, x)), dot(direction, z)}};
}

}  // namespace granary::amplitude::detail
