// Three-dimensional complex Fourier transforms, with NumPy's sign and scaling, of a field that ranks share by planes.
#pragma once

#include <mpi.h>

#include <granary/views.hpp>

namespace granary::fft {

/// x is the fastest axis.
struct Grid {
  Index nx = 1, ny = 1, nz = 1;
};

struct Planes {
  Index first = 0;
  Index count = 0;  ///< 0 for the ranks beyond nz
};

/// The planes along z that this rank holds, both before and after a transform.
Planes planes_of(MPI_Comm comm, Grid const& grid);

enum class Direction { forward, inverse };

/// Collective. Both Views hold this rank's planes, and may be the same. T is float or double.
template <class T>
void transform(Exec const& exec, MPI_Comm comm, Grid const& grid, Vector<Kokkos::complex<T>> const& out,
               Vector<Kokkos::complex<T> const> const& in, Direction direction = Direction::forward);

}  // namespace granary::fft
