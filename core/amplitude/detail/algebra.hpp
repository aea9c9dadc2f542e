// The numbers that amplitudes are written in. A V holds one value for each of several events.
#pragma once

#include <granary/index.hpp>

#include "core/runtime/device/dual.hpp"

namespace granary::amplitude::detail {

using V = runtime::Simd<double>;

/// With its derivatives by `Count` parameters.
template <int Count>
using Real = runtime::Dual<Count, V>;

using runtime::exp;

KOKKOS_FORCEINLINE_FUNCTION V sqrt(V x) {
  return runtime::square_root<double>(x);
}

KOKKOS_FORCEINLINE_FUNCTION V abs(V x) {
  return runtime::magnitude(x);
}

/// The slope at 0 counts as 0, so that a parameter which is fixed there does not spoil the others'.
template <int Count>
KOKKOS_FORCEINLINE_FUNCTION Real<Count> sqrt(Real<Count> const& x) {
  V const root = sqrt(x.value);
  return x.through(root, root == V{} ? V{} : 0.5 / root);
}

template <int Count>
KOKKOS_FORCEINLINE_FUNCTION Real<Count> abs(Real<Count> const& x) {
  return x.through(abs(x.value), x.value < V{} ? runtime::splat(-1.0) : runtime::splat(1.0));
}

template <int Count>
KOKKOS_FORCEINLINE_FUNCTION Real<Count> exp(Real<Count> const& x) {
  V const power = exp(x.value);
  return x.through(power, power);
}

template <class T>
struct Complex {
  T re, im;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Complex<T> complex(T const& re, T const& im) {
  return {re, im};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Complex<T> conj(Complex<T> const& z) {
  return {z.re, -z.im};
}

template <class A, class B>
KOKKOS_FORCEINLINE_FUNCTION auto operator+(Complex<A> const& a, Complex<B> const& b) {
  return complex(a.re + b.re, a.im + b.im);
}

template <class A, class B>
KOKKOS_FORCEINLINE_FUNCTION auto operator*(Complex<A> const& a, Complex<B> const& b) {
  return complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/// A real number times a complex one.
template <class A, class B>
KOKKOS_FORCEINLINE_FUNCTION auto operator*(A const& a, Complex<B> const& z) {
  return complex(a * z.re, a * z.im);
}

/// A real number over a complex one.
template <class A, class B>
KOKKOS_FORCEINLINE_FUNCTION auto operator/(A const& a, Complex<B> const& z) {
  return (a / (z.re * z.re + z.im * z.im)) * conj(z);
}

/// exp(i angle)
template <int Count>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real<Count>> phase(Real<Count> const& angle) {
  V sine;
  V cosine;
  runtime::sincos(angle.value, sine, cosine);
  return {angle.through(cosine, -sine), angle.through(sine, cosine)};
}

struct ThreeVector {
  V x, y, z;
};

KOKKOS_FORCEINLINE_FUNCTION ThreeVector operator+(ThreeVector const& a, ThreeVector const& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

KOKKOS_FORCEINLINE_FUNCTION ThreeVector operator-(ThreeVector const& a) {
  return {-a.x, -a.y, -a.z};
}

KOKKOS_FORCEINLINE_FUNCTION ThreeVector operator*(V a, ThreeVector const& b) {
  return {a * b.x, a * b.y, a * b.z};
}

KOKKOS_FORCEINLINE_FUNCTION V dot(ThreeVector const& a, ThreeVector const& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

KOKKOS_FORCEINLINE_FUNCTION ThreeVector cross(ThreeVector const& a, ThreeVector const& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The zero vector stays as it is.
KOKKOS_FORCEINLINE_FUNCTION ThreeVector unit(ThreeVector const& a) {
  V const square = dot(a, a);
  return (square == V{} ? V{} : 1.0 / sqrt(square)) * a;
}

struct FourVector {
  V e;
  ThreeVector p;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION V mass_squared() const { return e * e - dot(p, p); }
  /// Negative where rounding has made the square so, as in ROOT.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION V mass() const {
    V const square = mass_squared();
    V const root = sqrt(abs(square));
    return square < V{} ? -root : root;
  }
  /// The momentum after a direct boost to the rest frame of `frame`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION ThreeVector seen_from(FourVector const& frame) const {
    V const m = frame.mass();
    return p + ((dot(p, frame.p) / (frame.e + m) - e) / m) * frame.p;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION FourVector boosted_to(FourVector const& frame) const {
    return {(e * frame.e - dot(p, frame.p)) / frame.mass(), seen_from(frame)};
  }
};

KOKKOS_FORCEINLINE_FUNCTION FourVector operator+(FourVector const& a, FourVector const& b) {
  return {a.e + b.e, a.p + b.p};
}

}  // namespace granary::amplitude::detail
