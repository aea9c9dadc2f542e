#pragma once

#include "core/runtime/host/host_and_device.hpp"

namespace granary::wilson {

/// One entry of the row that makes a matrix with two orthonormal rows special unitary: the conjugate of their cross
/// product. `u` holds the matrix by rows. C is a complex type of the standard library or of Kokkos.
template <class C>
GRANARY_HOST_AND_DEVICE C third_row(C const* u, int column) {
  int const next = (column + 1) % 3;
  int const last = (column + 2) % 3;
  return conj(u[next] * u[3 + last] - u[last] * u[3 + next]);
}

}  // namespace granary::wilson
