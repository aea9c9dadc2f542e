// Gravity by direct summation, for float and double: G = 1, with Plummer softening, which may be 0.
#pragma once

#include <granary/views.hpp>

namespace granary::nbody {

/// One row of x, y, z per body.
template <class T>
using Triples = Kokkos::View<T* [3], Kokkos::LayoutRight, Exec>;

/// Without softening, two bodies at one place exert no force on each other.
template <class T>
struct Bodies {
  Triples<T> position;
  Triples<T> velocity;
  Vector<T> mass;
};

/// Takes kick-drift-kick leapfrog steps, in place.
template <class T>
void advance(Exec const& exec, Bodies<T> const& bodies, Index steps, double dt, double softening);

template <class T>
Triples<T> accelerations(Exec const& exec, Bodies<T> const& bodies, double softening);

/// Kinetic plus softened potential energy.
template <class T>
double energy(Exec const& exec, Bodies<T> const& bodies, double softening);

}  // namespace granary::nbody
