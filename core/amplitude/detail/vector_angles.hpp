// The decay of a resonance X to a vector meson and a pseudoscalar, in the reaction beam, recoil, pseudoscalar, and then
// the vector's two or three daughters.
#pragma once

#include "core/amplitude/detail/angles.hpp"

namespace granary::amplitude::detail {

/// A direction, by the cosine and sine of its polar angle and by exp(i azimuth).
struct Angles {
  V cosine, sine;
  Complex<V> azimuth;
};

KOKKOS_FORCEINLINE_FUNCTION Angles angles_of(ThreeVector const& direction) {
  V const sine = sqrt(direction.x * direction.x + direction.y * direction.y);
  V const inverse = sine == V{} ? V{} : 1.0 / sine;
  return {direction.z, sine, {sine == V{} ? runtime::splat(1.0) : inverse * direction.x, inverse * direction.y}};
}

/// A factor times Wigner's d^j_mn, which is sin(theta/2)^a cos(theta/2)^b times a polynomial of Jacobi's.
struct SmallWigner {
  short a = 0, b = 0, degree = 0;
  double norm = 0;

  SmallWigner() = default;
  SmallWigner(int j, int m, int n, double factor) {
    if (std::abs(n) > j) return;
    a = static_cast<short>(std::abs(m - n));
    b = static_cast<short>(std::abs(m + n));
    degree = static_cast<short>(j - (a + b) / 2);
    norm = (m > n && a % 2 == 1 ? -factor : factor) *
           std::sqrt(factorial(degree) * factorial(degree + a + b) / (factorial(degree + a) * factorial(degree + b)));
  }

  KOKKOS_FORCEINLINE_FUNCTION V operator()(Angles const& angles) const {
    V const x = angles.cosine;
    V before = runtime::splat(1.0);
    V value = degree == 0 ? before : 0.5 * ((a + b + 2.0) * x + 1.0 * (a - b));
    for (int k = 2; k <= degree; ++k) {
      double const c = 2 * k + a + b;
      V const next =
          ((c - 1) * (c * (c - 2) * x + 1.0 * (a * a - b * b)) * value - 2.0 * (k + a - 1) * (k + b - 1) * c * before) *
          (1 / (2.0 * k * (k + a + b) * (c - 2)));
      before = value;
      value = next;
    }
    for (int k = 0; k < a / 2; ++k) value *= 0.5 * (1.0 - x);
    for (int k = 0; k < b / 2; ++k) value *= 0.5 * (1.0 + x);
    return a % 2 == 0 ? norm * value : 0.5 * norm * angles.sine * value;
  }
};

struct VectorDecay {
  ThreeVector normal;  ///< to the production plane
  Angles vector;       ///< in the helicity frame of X
  Angles analyser;     ///< in that of the vector: its first daughter, or the normal to the plane of three
  V s, vector_mass, pseudoscalar_mass;
};

/// The boosts go from the laboratory to the centre of mass, from there to X, and from there to the vector.
KOKKOS_FORCEINLINE_FUNCTION VectorDecay vector_decay(Event const& event, FourVector const& beam, bool three_daughters) {
  constexpr double target_mass = 0.938;
  FourVector const total{beam.e + target_mass, beam.p};
  FourVector const vector = event.sum(three_daughters ? 0b111000 : 0b11000);
  FourVector const resonance = (vector + event[2]).boosted_to(total);
  FourVector const parent = vector.boosted_to(total).boosted_to(resonance);
  ThreeVector analyser = event[three_daughters ? 4 : 3].boosted_to(total).boosted_to(resonance).seen_from(parent);
  if (three_daughters) analyser = cross(analyser, event[5].boosted_to(total).boosted_to(resonance).seen_from(parent));
  ThreeVector const z = unit(resonance.p);
  ThreeVector const normal = unit(cross(beam.seen_from(total), z));
  return {normal,
          angles_of(on_axes(parent.p, normal, z)),
          angles_of(on_axes(analyser, unit(cross(z, parent.p)), unit(parent.p))),
          resonance.mass_squared(),
          vector.mass(),
          event[2].mass()};
}

/// The sum over the vector's helicity h of <L 0; 1 h | J h> conj(D^J_Mh) times the vector's own decay.
struct VectorWave {
  SmallWigner by_helicity[3];
  int m = 0, l = 0;

  /// Takes J and M, and reads L.
  VectorWave(int j, int projection, Arguments& arguments) : m(projection), l(arguments.integer(0, 30)) {
    for (int h = -1; h <= 1; ++h) by_helicity[h + 1] = SmallWigner(j, m, h, clebsch_gordan(l, 0, 1, h, j, h));
  }

  /// `photon` is the helicity of the photon in a radiative decay, and 0 for a decay to pseudoscalars.
  KOKKOS_FORCEINLINE_FUNCTION Complex<V> operator()(VectorDecay const& decay, int photon = 0) const {
    auto const& [cosine, sine, turn] = decay.analyser;
    V const across = sine * (0.5 * std::numbers::sqrt2);
    double const half = 0.5 * photon;
    Complex<V> const down = photon == 0 ? across * conj(turn) : (-0.5 - half * cosine) * turn;
    Complex<V> const up = photon == 0 ? -across * turn : (half * cosine - 0.5) * conj(turn);
    Complex<V> sum = by_helicity[0](decay.vector) * down + by_helicity[2](decay.vector) * up;
    sum.re += by_helicity[1](decay.vector) * (photon == 0 ? cosine : across);
    for (int k = 0; k < (m < 0 ? -m : m); ++k) sum = sum * (m < 0 ? conj(decay.vector.azimuth) : decay.vector.azimuth);
    return sum;
  }
};

/// A place in the Dalitz plot of omega -> 3 pi, by its distance from the centre and its angle.
struct DalitzPlace {
  V z;
  V ripple;  ///< z^(3/2) sin(3 angle)

  /// `sum` is that of the pions' masses, and `centre` what three times s(pi+ pi-) is at the centre.
  static KOKKOS_FORCEINLINE_FUNCTION DalitzPlace of(FourVector const& neutral, FourVector const& plus,
                                                    FourVector const& minus, V sum, V centre) {
    V const mass = (neutral + plus + minus).mass();
    V const scale = 0.5 / (mass * (mass - sum));
    V const x = std::numbers::sqrt3 * scale * ((plus + neutral).mass_squared() - (minus + neutral).mass_squared());
    V const y = scale * (centre - 3.0 * (plus + minus).mass_squared());
    return {x * x + y * y, y * (3.0 * x * x - y * y)};
  }

  /// Of alpha, beta, gamma and delta.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real<4> density(Real<4> const* p) const {
    return 1.0 + (2.0 * z) * (p[0] + z * p[2]) + (2.0 * ripple) * (p[1] + z * p[3]);
  }
};

}  // namespace granary::amplitude::detail
