// The Wilson-Dirac operator, with or without a clover term, and its inverse, in the DeGrand-Rossi basis. All functions
// but `block_of` are collective.
//
// A View holds this rank's block. Links are ordered t, z, y, x, direction, row, column, with the last fastest, and need
// not be in SU(3). Spinors are ordered right-hand side, t, z, y, x, spin, colour.
#pragma once

#include <mpi.h>

#include <granary/views.hpp>
#include <granary/wilson_settings.hpp>
#include <memory>
#include <vector>

namespace granary::wilson {

using Complex = Kokkos::complex<double>;

struct Block {
  Coordinates start{};
  Coordinates extents{};
};

Block block_of(MPI_Comm comm, Lattice const& lattice);

Observables observe(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links);

/// M for one gauge field and one action. It keeps the repacked links, the halo buffers and the solver's fields, so
/// that only the first call of each kind pays for them. It shares `links`, which must not change while it lives. It
/// must be destroyed before Kokkos is finalized, and `comm` must outlive it.
class Operator {
 public:
  Operator(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
           Action const& action);
  ~Operator();
  Operator(Operator&&) noexcept;
  Operator& operator=(Operator&&) noexcept;

  /// out = M in, or its adjoint, for any number of spinors. The two Views may be the same.
  void apply(Vector<Complex> const& out, Vector<Complex const> const& in, bool adjoint = false);
  /// Solves M x = b for any number of right-hand sides, from a zero start. The solver is set up again when the
  /// inverter's settings change, or when more right-hand sides come than ever before.
  std::vector<Solved> solve(Vector<Complex> const& x, Vector<Complex const> const& b, Inverter const& inverter = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Operator::apply, with an Operator of its own.
void apply(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
           Action const& action, Vector<Complex> const& out, Vector<Complex const> const& in, bool adjoint = false);

/// Operator::solve, with an Operator of its own.
std::vector<Solved> solve(Exec const& exec, MPI_Comm comm, Lattice const& lattice, Vector<Complex const> const& links,
                          Action const& action, Vector<Complex> const& x, Vector<Complex const> const& b,
                          Inverter const& inverter = {});

}  // namespace granary::wilson
