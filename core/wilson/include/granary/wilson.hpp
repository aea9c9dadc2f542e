// The Wilson-Dirac operator and its inverse, in the DeGrand-Rossi basis. All functions but `block_of` are collective.
//
// A View holds this rank's block. Links are ordered t, z, y, x, direction, row, column, with the last fastest, and need
// not be in SU(3). Spinors are ordered right-hand side, t, z, y, x, spin, colour.
#pragma once

#include <mpi.h>

#include <granary/views.hpp>
#include <granary/wilson_settings.hpp>
#include <vector>

namespace granary::wilson {

using Complex = Kokkos::complex<double>;

struct Block {
  Coordinates start{};
  Coordinates extents{};
};

Block block_of(MPI_Comm comm, Lattice const& lattice);

Observables observe(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links);

/// out = M in, or its adjoint, for any number of spinors.
void apply(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
           Action const& action, Vector<Complex> const& out, Vector<Complex const> const& in, bool adjoint = false);

/// Solves M x = b for any number of right-hand sides, from a zero start.
std::vector<Solved> solve(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
                          Action const& action, Vector<Complex> const& x, Vector<Complex const> const& b,
                          Inverter const& inverter = {});

}  // namespace granary::wilson
