// Jacobi relaxation in 2-D and 3-D, for float and double. The outer layer of u is fixed, and a sweep sets every other
// point to (the sum of its 2d neighbours + f) / 2d. The bits of u and of the residual do not depend on the ranks.
#pragma once

#include <mpi.h>

#include <granary/views.hpp>
#include <optional>
#include <vector>

namespace granary::jacobi {

struct Grid {
  std::vector<Index> extents;        ///< NX, NY and perhaps NZ, with the outer layer
  std::vector<Index> geometry = {};  ///< ranks along each axis; chosen for you if empty
};

/// A rank's part of the grid, x first.
struct Block {
  std::vector<Index> start;
  std::vector<Index> extents;
};

Block block_of(MPI_Comm comm, Grid const& grid);

struct Stop {
  Index iterations = 0;
  std::optional<double> tolerance = std::nullopt;  ///< stop sooner, at the first sweep whose residual is at most this
};

struct Result {
  Index iterations = 0;
  double residual = 0;  ///< the L2 norm of the last sweep's change
};

/// Collective. `u` and `f` hold this rank's block, with x fastest; `f` may be empty, on all ranks, for no source.
template <class T>
Result solve(Exec const& exec, MPI_Comm comm, Grid const& grid, Vector<T> const& u, InputVector<T> const& f,
             Stop const& stop);

}  // namespace granary::jacobi
