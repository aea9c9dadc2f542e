// The classes for vector mesons and other isobars. docs/amplitude-classes.md defines them.
#pragma once

#include "core/amplitude/detail/barrier.hpp"
#include "core/amplitude/detail/vector_angles.hpp"

namespace granary::amplitude::detail {

struct VecPsRefl {
  static constexpr char const* usage =
      "Vec_ps_refl J M L r s [angle P | angle FILE HISTOGRAM] [omega3pi | omegagpi0 helicity] [nobarrier]";
  VectorWave wave;
  int r, s;
  Polarisation polarisation;
  int photon = 0;
  bool three_pions = false, has_barrier = true;

  static VectorWave read_wave(Arguments& arguments) {
    int const j = arguments.integer(0, 30);
    int const m = arguments.integer(-j, j);
    return {j, m, arguments};
  }
  explicit VecPsRefl(Arguments& arguments) : wave(read_wave(arguments)), r(arguments.sign()), s(arguments.sign()) {
    if (arguments.next_is_value()) {
      polarisation.turn_to(arguments.number());
      polarisation.read_fraction(arguments);
    }
    while (!arguments.done()) {
      int const word = arguments.choice({"omega3pi", "omegagpi0", "nobarrier"});
      if (word == 1) photon = arguments.sign();
      three_pions = three_pions || word == 0;
      has_barrier = has_barrier && word != 2;
    }
    if (three_pions && photon != 0) arguments.fail("omega3pi and omegagpi0 exclude each other");
    if (has_barrier && wave.l > 4) arguments.fail("there is no barrier factor for L above 4; add nobarrier");
    arguments.require_particles(three_pions ? 6 : 5, "a beam, a recoil, a pseudoscalar and the vector's daughters");
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<V> operator()(Event const& event) const {
    FourVector const beam = polarisation.beam(event);
    VectorDecay const decay = vector_decay(event, beam, three_pions);
    Complex<V> const z = wave(decay, photon) * conj(polarisation.against_plane(event, decay.normal));
    V const q2 = abs(breakup_squared(decay.s, decay.vector_mass + decay.pseudoscalar_mass,
                                     decay.vector_mass - decay.pseudoscalar_mass));
    V const size = sqrt((1.0 + 1.0 * s * polarisation.degree(event)) * barrier_squared(has_barrier ? wave.l : 0, q2));
    return r > 0 ? complex(size * z.re, V{}) : complex(V{}, size * z.im);
  }
};

struct OmegaPiAmplitude {
  static constexpr char const* usage = "omegapi_amplitude sign helicity J parity M L n alpha beta gamma delta angle P";
  static constexpr int parameters = 4;
  struct Kinematics {
    Complex<V> angular;
    DalitzPlace place;
  };
  int sign, helicity;
  VectorWave wave;
  double size;
  Polarisation polarisation;

  static VectorWave read_wave(Arguments& arguments) {
    int const j = arguments.integer(0, 30);
    arguments.sign();  // the parity has no effect
    int const m = arguments.integer(-j, j);
    return {j, m, arguments};
  }
  explicit OmegaPiAmplitude(Arguments& arguments)
      : sign(arguments.sign()), helicity(arguments.sign()), wave(read_wave(arguments)), size(arguments.sign()) {
    double const angle = arguments.parameters(4).number();
    double const fraction = arguments.number(0, 1);
    polarisation.turn_to(angle);
    bool const is_amorphous = angle == -1;
    size *= (sign < 0 && helicity < 0 ? -1 : 1) * std::sqrt((1 - (is_amorphous ? 0 : sign * fraction)) / 2);
    arguments.require_particles(6, "a beam, a recoil, a pion and the omega's pi0, pi+ and pi-");
  }
  KOKKOS_FORCEINLINE_FUNCTION Kinematics kinematics(Event const& event) const {
    constexpr double three_pions = 2 * 0.13957018 + 0.1349766;
    VectorDecay const decay = vector_decay(event, event[0], true);
    Complex<V> const turn = polarisation.against_plane(event, decay.normal);
    // halld_sim subtracts the pions' squared masses here, where OmegaDalitz adds them.
    V const centre = decay.vector_mass * decay.vector_mass - event[3].mass_squared() - event[4].mass_squared() -
                     event[5].mass_squared();
    return {size * (wave(decay) * (helicity > 0 ? turn : conj(turn))),
            DalitzPlace::of(event[3], event[4], event[5], runtime::splat(three_pions), centre)};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<4>> operator()(Kinematics const& k, Real<4> const* p) const {
    return sqrt(k.place.density(p)) * k.angular;
  }
};

struct OmegaDalitz {
  static constexpr char const* usage = "OmegaDalitz alpha beta gamma delta [pi0 pi+ pi-]";
  static constexpr int parameters = 4;
  struct Kinematics {
    DalitzPlace place;
    V p_wave;
  };
  int slots[3] = {3, 4, 5};

  explicit OmegaDalitz(Arguments& arguments) {
    if (arguments.parameters(4).done()) {
      arguments.require_particles(6, "the omega's pi0, pi+ and pi- as particles 3, 4 and 5");
    } else {
      for (int& slot : slots) slot = arguments.particle(0);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION Kinematics kinematics(Event const& event) const {
    FourVector const neutral = event[slots[0]];
    FourVector const plus = event[slots[1]];
    FourVector const minus = event[slots[2]];
    FourVector const omega = neutral + plus + minus;
    V const sum = 2.0 * plus.mass() + neutral.mass();
    V const centre = omega.mass_squared() + neutral.mass_squared() + plus.mass_squared() + minus.mass_squared();
    ThreeVector const normal = cross(plus.seen_from(omega), minus.seen_from(omega));
    V const room = omega.mass_squared() - sum * sum;
    return {DalitzPlace::of(neutral, plus, minus, sum, centre), 108.0 * dot(normal, normal) / (room * room)};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<4>> operator()(Kinematics const& k, Real<4> const* p) const {
    return {sqrt(abs(k.p_wave * k.place.density(p))), {}};
  }
};

struct TwoPiAngles {
  static constexpr char const* usage =
      "TwoPiAngles rho000 rho100 rho1m10 rho111 rho001 rho101 rho1m11 rho102 rho1m12 angle P | FILE HISTOGRAM";
  static constexpr int parameters = 11;
  struct Kinematics {
    ThreeVector direction;
    Complex<V> polarised;  ///< P exp(2 i Phi), for an angle of 0
  };
  Polarisation polarisation;

  explicit TwoPiAngles(Arguments& arguments) {
    polarisation.turn_to(0);
    polarisation.read_fraction(arguments.parameters(10).guard());
    arguments.require_particles(4, "a beam, a recoil and two mesons");
  }
  KOKKOS_FORCEINLINE_FUNCTION Kinematics kinematics(Event const& event) const {
    ThreeVector const normal = production_normal(event, event[0].p);
    Complex<V> const turn = polarisation.against_plane(event, normal);
    return {helicity_direction(event, normal), polarisation.degree(event) * (turn * turn)};
  }
  /// Schilling's distribution is linear in the matrix elements, so its slopes by them are the angular functions.
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<11>> operator()(Kinematics const& k, Real<11> const* p) const {
    constexpr double twice_a_degree = 2 * 0.017453293;  // with halld_sim's digits
    constexpr double root_8 = 2 * std::numbers::sqrt2;
    auto const& [x, y, z] = k.direction;
    Complex<V> turn;
    runtime::sincos(twice_a_degree * p[9].value, turn.im, turn.re);
    turn = turn * k.polarised;
    V const functions[] = {1.5 * z * z - 0.5, -root_8 * x * z, y * y - x * x,  x * x + y * y, z * z,
                           -root_8 * x * z,   y * y - x * x,   root_8 * y * z, 2.0 * x * y};
    Real<11> w{0.5 * (1.0 - z * z)};
    GRANARY_UNROLL
    for (int i = 0; i < 9; ++i) {
      w.slope[i] = i < 3 ? functions[i] : -functions[i] * (i < 7 ? turn.re : turn.im);
      w.value += p[i].value * w.slope[i];
      if (i >= 3) w.slope[9] += twice_a_degree * p[i].value * functions[i] * (i < 7 ? turn.im : -turn.re);
    }
    w.value = p[10].value * w.value < V{} ? sqrt(w.value) : w.value;  // NaN, where the guard forbids a negative value
    return {sqrt(abs(w * (0.75 / std::numbers::pi))), {}};
  }
};

struct ThreePiAngles {
  static constexpr char const* usage = "ThreePiAngles beam P J parity I L j i charge charge charge";
  static constexpr int parameters = 1;
  struct Kinematics {
    Complex<V> angular;
  };
  static constexpr int charge_triples = 27;
  int along_x, l = 0, isobar_spin = 0, mirror = 0;
  int charges[most_particles] = {};

  /// The table has the isospin factor of each three charges. Then, for each of the isobar's projections, come the
  /// constants of the terms in which the resonance has the helicity -1 and +1.
  explicit ThreePiAngles(Arguments& arguments) : along_x(1 - 2 * arguments.integer(0, 1)) {
    int const j = arguments.parameters(1).integer(0, 30);
    mirror = along_x * arguments.sign() * (j % 2 == 0 ? -1 : 1);
    int const isospin = arguments.integer(0, 1);
    l = arguments.integer(0, 30);
    isobar_spin = arguments.integer(0, 30);
    int const isobar_isospin = arguments.integer(0, 1);
    for (int const slot : {2, 3, 4}) charges[slot] = arguments.integer(-1, 1);
    arguments.require_particles(5, "a beam, a recoil and three pions");
    for (int const a : {-1, 0, 1})
      for (int const b : {-1, 0, 1})
        for (int const c : {-1, 0, 1})
          arguments.tabulate(clebsch_gordan(1, a, 1, b, isobar_isospin, a + b) *
                             clebsch_gordan(isobar_isospin, a + b, 1, c, isospin, a + b + c));
    for (int m = -isobar_spin; m <= isobar_spin; ++m)
      for (int const h : {-1, 1})
        arguments.tabulate(std::abs(h - m) > l ? 0
                                               : clebsch_gordan(isobar_spin, m, l, h - m, j, h) *
                                                     harmonic_norm(isobar_spin, m) * harmonic_norm(l, h - m));
  }
  static KOKKOS_FORCEINLINE_FUNCTION V momentum(FourVector const& a, FourVector const& b) {
    return sqrt(abs(breakup_squared((a + b).mass_squared(), a.mass() + b.mass(), a.mass() - b.mass())));
  }
  KOKKOS_FORCEINLINE_FUNCTION Kinematics kinematics(Event const& event) const {
    FourVector const isobar = event[2] + event[3];
    FourVector const resonance = isobar + event[4];
    ThreeVector const z = unit(-event[1].seen_from(resonance));
    ThreeVector const y = unit(cross(event[0].seen_from(resonance), z));
    ThreeVector const bachelor = on_axes(event[4].seen_from(resonance), y, z);
    ThreeVector const daughter = on_axes(event[2].seen_from(isobar), y, z);
    Complex<V> const recoil = angles_of(event[1].p).azimuth;
    Complex<V> const mirrored = (1.0 * mirror) * (recoil * recoil);
    Complex<V> sum{};
    for (int k = 0; k < 2 * (2 * isobar_spin + 1); ++k) {
      int const m = k / 2 - isobar_spin;
      int const h = k % 2 == 0 ? -1 : 1;
      double const constant = event.table[charge_triples + k];
      if (constant == 0) continue;
      Complex<V> const term = harmonic_of(isobar_spin, m, constant, daughter) * harmonic_of(l, h - m, 1, bachelor);
      sum = sum + (h < 0 ? term * mirrored : term);
    }
    int triple = 0;
    for (int slot = 2; slot <= 4; ++slot) triple = 3 * triple + 1 + charges[event.particle_in(slot)];
    V size = runtime::splat(event.table[triple]);
    V const outer = momentum(isobar, event[4]);
    V const inner = momentum(event[2], event[3]);
    for (int k = 0; k < l + isobar_spin; ++k) size *= k < l ? outer : inner;
    return {size * sum};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<1>> operator()(Kinematics const& k, Real<1> const* p) const {
    return (0.25 + (0.25 * along_x) * p[0]) * k.angular;
  }
};

}  // namespace granary::amplitude::detail
