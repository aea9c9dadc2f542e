// The amplitudes that a cfg file can name. docs/amplitude-classes.md defines them, and shows how to add one.
#pragma once

#include "core/amplitude/detail/vector_classes.hpp"

namespace granary::amplitude::detail {

/// halld_sim's value, which its results depend on.
inline constexpr double short_pi = 3.1416;

/// Two parameters as one complex number.
struct Notation {
  bool polar;

  explicit Notation(Arguments& arguments) : polar(arguments.choice({"ReIm", "MagPhi"}) == 1) {}
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<2>> operator()(Real<2> const& a, Real<2> const& b) const {
    return polar ? abs(a) * phase(b) : complex(a, b);
  }
};

struct TutorialBreitWigner {
  static constexpr char const* usage = "BreitWigner M G i j";
  static constexpr int parameters = 2;
  struct Kinematics {
    V s;
  };
  int i, j;

  explicit TutorialBreitWigner(Arguments& arguments) {
    arguments.parameters(2);
    i = arguments.particle(1);
    j = arguments.particle(1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Kinematics kinematics(Event const& event) const {
    return {(event[i] + event[j]).mass_squared()};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<2>> operator()(Kinematics const& k, Real<2> const* p) const {
    return 1.0 / complex(k.s - p[0] * p[0], p[0] * p[1]);
  }
};

struct BreitWigner {
  static constexpr char const* usage = "BreitWigner M G L d1 d2";
  static constexpr int parameters = 2;
  struct Kinematics {
    V s, sum, difference;
    V barrier;
    V phase_space;  ///< q F(q)^2 / m
  };
  int l;
  Particles first, second;

  explicit BreitWigner(Arguments& arguments) {
    arguments.parameters(2);
    l = arguments.integer(0, 4);
    first = arguments.particles();
    second = arguments.particles();
  }
  KOKKOS_FORCEINLINE_FUNCTION Kinematics kinematics(Event const& event) const {
    FourVector const a = event.sum(first);
    FourVector const b = event.sum(second);
    V const s = (a + b).mass_squared();
    V const m1 = a.mass();
    V const m2 = b.mass();
    V const q2 = abs(breakup_squared(s, m1 + m2, m1 - m2));
    V const f2 = barrier_squared(l, q2);
    return {s, m1 + m2, m1 - m2, sqrt(f2), sqrt(q2 / s) * f2};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<2>> operator()(Kinematics const& k, Real<2> const* p) const {
    auto const pole = p[0] * p[0];
    auto const q2 = abs(breakup_squared(pole, k.sum, k.difference));
    auto const mass_times_width = k.phase_space * pole * p[1] / (sqrt(q2) * barrier_squared(l, q2));
    return k.barrier * sqrt(p[0] * p[1] / short_pi) / complex(pole - k.s, -mass_times_width);
  }
};

struct Flatte {
  static constexpr char const* usage = "Flatte M g1 g2 i j m1a m1b m2a m2b k";
  static constexpr int parameters = 3;
  struct Kinematics {
    V s;
    Complex<V> q1, q2;
    Complex<V> root;  ///< of the momenta of the lighter and of the observed channel
  };
  int i, j;
  double masses[4];
  bool observes_first, first_is_lighter;

  explicit Flatte(Arguments& arguments) {
    arguments.parameters(3);
    i = arguments.particle(0);
    j = arguments.particle(0);
    for (double& mass : masses) mass = arguments.number(0);
    observes_first = arguments.integer(1, 2) == 1;
    first_is_lighter = masses[0] + masses[1] < masses[2] + masses[3];
  }
  /// Imaginary below the threshold.
  static KOKKOS_FORCEINLINE_FUNCTION Complex<V> momentum(V s, double a, double b) {
    V const square = breakup_squared(s, a + b, a - b);
    V const q = sqrt(abs(square));
    return {square < V{} ? V{} : q, square < V{} ? q : V{}};
  }
  KOKKOS_FORCEINLINE_FUNCTION Kinematics kinematics(Event const& event) const {
    V const s = (event[i] + event[j]).mass_squared();
    Complex<V> const q1 = momentum(s, masses[0], masses[1]);
    Complex<V> const q2 = momentum(s, masses[2], masses[3]);
    Complex<V> const z = (first_is_lighter ? q1 : q2) * (observes_first ? q1 : q2);
    V const size = abs(z.re) + z.im;  // it lies on an axis
    return {s, q1, q2, {sqrt(0.5 * (size + z.re)), sqrt(0.5 * (size - z.re))}};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<3>> operator()(Kinematics const& k, Real<3> const* p) const {
    auto const width = p[1] * k.q1 + p[2] * k.q2;
    auto const couplings = (first_is_lighter ? p[1] : p[2]) * (observes_first ? p[1] : p[2]);
    // The root of a negative product is -i times that of its size, as in halld_sim.
    auto const negative = couplings.value < V{};
    Complex<V> const root{negative ? k.root.im : k.root.re, negative ? -k.root.re : k.root.im};
    return root * (p[0] * sqrt(abs(couplings)) / complex(p[0] * (p[0] + width.im) - k.s, -p[0] * width.re));
  }
};

struct Zlm {
  static constexpr char const* usage = "Zlm l m r s [angle P [FILE HISTOGRAM]]";
  Harmonic harmonic;
  int r, s;
  Polarisation polarisation;

  explicit Zlm(Arguments& arguments) : harmonic(arguments), r(arguments.sign()), s(arguments.sign()) {
    if (arguments.done()) return;
    polarisation.turn_to(arguments.number());
    polarisation.fraction = arguments.number(0, 1);
    if (!arguments.done()) polarisation.by_energy = arguments.histogram();
    if (polarisation.fraction == 0 && polarisation.by_energy.bins == 0)
      arguments.fail("P = 0 asks for a histogram of P, but none follows. For an unpolarised beam give 1e-12");
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<V> operator()(Event const& event) const {
    ThreeVector const normal = production_normal(event, polarisation.beam_direction(event));
    Complex<V> const z = harmonic(helicity_direction(event, normal)) * conj(polarisation.against_plane(event, normal));
    return {sqrt(1.0 + 1.0 * s * polarisation.degree(event)) * (r > 0 ? z.re : z.im), V{}};
  }
};

struct Ylm {
  static constexpr char const* usage = "Ylm l m s";
  Harmonic harmonic;
  int s;

  explicit Ylm(Arguments& arguments) : harmonic(arguments), s(arguments.sign()) {}
  KOKKOS_FORCEINLINE_FUNCTION Complex<V> operator()(Event const& event) const {
    Complex<V> const y = harmonic(helicity_direction(event, production_normal(event, event[0].p)));
    return s > 0 ? y : conj(y);
  }
};

struct TwoPSAngles {
  static constexpr char const* usage = "TwoPSAngles j m e";
  Harmonic harmonic;
  int e;

  explicit TwoPSAngles(Arguments& arguments) : harmonic(arguments), e(arguments.sign()) {
    double const c = harmonic.m > 0 ? std::sqrt(0.5) : harmonic.m == 0 ? 0.5 : 0;
    harmonic.norm *= 2 * c * std::sqrt(std::numbers::pi / short_pi);
  }
  /// The two D functions combine to conj(Y) - e Y.
  KOKKOS_FORCEINLINE_FUNCTION Complex<V> operator()(Event const& event) const {
    Complex<V> const y = harmonic(gottfried_jackson_direction(event));
    return e > 0 ? complex(V{}, -y.im) : complex(y.re, V{});
  }
};

struct Piecewise {
  static constexpr char const* usage = "Piecewise lo hi n digits suffix ReIm|MagPhi, and 2n values";
  static constexpr int parameters = 2;
  struct Kinematics {
    V bin;
  };
  double low, high;
  int bins;
  Particles which;
  Notation notation;

  explicit Piecewise(Arguments& arguments)
      : low(arguments.number()),
        high(arguments.number()),
        bins(arguments.integer(1, 10000)),
        which(arguments.particles()),
        notation(arguments.skip()) {
    if (!(low < high)) arguments.fail("lo must be below hi");
    arguments.parameters(2 * bins);
  }
  KOKKOS_FORCEINLINE_FUNCTION Kinematics kinematics(Event const& event) const {
    double const count = bins;
    return {runtime::each_lane((event.sum(which).mass() - low) * (count / (high - low)),
                               [=](double place) { return place > 0 && place < count ? ::floor(place) : 0.0; })};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<2>> operator()(Kinematics const& /*k*/, Real<2> const* p) const {
    return notation(p[0], p[1]);
  }
};

struct Uniform {
  static constexpr char const* usage = "Uniform";

  explicit Uniform(Arguments& /*arguments*/) {}
  KOKKOS_FORCEINLINE_FUNCTION Complex<V> operator()(Event const& /*event*/) const { return {runtime::splat(1.0), V{}}; }
};

struct PhaseOffset {
  static constexpr char const* usage = "PhaseOffset x";
  static constexpr int parameters = 1;

  explicit PhaseOffset(Arguments& arguments) { arguments.parameters(1); }
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<1>> operator()(Real<1> const* p) const { return phase(p[0]); }
};

struct ComplexCoeff {
  static constexpr char const* usage = "ComplexCoeff a b ReIm|MagPhi";
  static constexpr int parameters = 2;
  Notation notation;

  explicit ComplexCoeff(Arguments& arguments) : notation(arguments.parameters(2)) {}
  KOKKOS_FORCEINLINE_FUNCTION Complex<Real<2>> operator()(Real<2> const* p) const { return notation(p[0], p[1]); }
};

template <class... Class>
struct List {};

using Classes = List<TutorialBreitWigner, BreitWigner, Flatte, Zlm, Ylm, TwoPSAngles, Piecewise, Uniform, PhaseOffset,
                     ComplexCoeff, VecPsRefl, OmegaPiAmplitude, OmegaDalitz, TwoPiAngles, ThreePiAngles>;

}  // namespace granary::amplitude::detail
