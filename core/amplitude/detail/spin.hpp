// The constants of angular momentum, with Condon and Shortley's phases. Free of Kokkos headers.
#pragma once

namespace granary::amplitude::detail {

double factorial(double n);

/// <j1 m1; j2 m2 | j m>, for whole or half spins; 0 where they cannot couple.
double clebsch_gordan(double j1, double m1, double j2, double m2, double j, double m);

/// The factor of Y_lm before (x +- iy)^|m| and a polynomial in z that is 1 for l = |m|.
double harmonic_norm(int l, int m);

}  // namespace granary::amplitude::detail
