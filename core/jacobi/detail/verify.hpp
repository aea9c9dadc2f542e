// Checks of a run that share no arithmetic with the sweep kernels. They rest on the sweep's eigenvectors: the product
// of sin(pi m i / (N - 1)) along the axes is scaled, in each sweep, by the mean of cos(pi m / (N - 1)).
#pragma once

#include <array>

#include "core/jacobi/detail/relaxation.hpp"

namespace granary::jacobi::detail {

/// An eigenvector, as a table of sines along each axis.
struct Mode {
  Vector<double> along[halo::axes];
  double eigenvalue = 0;
  double decay = 0;  ///< 1 - eigenvalue, without the cancellation

  /// The one whose eigenvalue is nearest 1 - wanted_decay.
  Mode(Exec const& exec, Domain const& domain, double wanted_decay);

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double operator()(Index x, Index y, Index z) const {
    return along[0](x) * (along[1](y) * along[2](z));
  }
  /// 1 - eigenvalue^sweeps
  [[nodiscard]] double loss(Index sweeps) const;
};

/// The benchmark problem: a linear field, which sweeps leave alone, plus a mode that about halves in `sweeps` sweeps.
/// So every point is known after any number of sweeps, and a missing one shows.
template <class T>
class KnownSolution {
 public:
  KnownSolution(Exec const& exec, Domain const& domain, Index sweeps);
  void fill(Relaxation<T> const& relaxation) const;
  [[nodiscard]] Check check(Ranks const& ranks, Relaxation<T> const& relaxation, Index sweeps) const;

 private:
  Exec exec_;
  Box whole_;
  Mode mode_;
};

/// For any input: the field's component along the smoothest mode obeys a <- eigenvalue a + b, where b comes from f and
/// the outer layer. So the start predicts it after any number of sweeps, and every update has a part in it.
template <class T>
class Checksum {
 public:
  /// Collective; takes the state before the first sweep.
  Checksum(Exec const& exec, Ranks const& ranks, Domain const& domain, Relaxation<T>& relaxation);
  [[nodiscard]] Check check(Relaxation<T>& relaxation, Index sweeps) const;

  /// Sums of mode u, of b, and of the mode itself. Public because CUDA allows device lambdas in public members only.
  [[nodiscard]] Sums<3> project(Relaxation<T> const& relaxation) const;

 private:
  Exec exec_;
  Ranks ranks_;
  int dimensions_;
  Box interior_;
  Mode mode_;
  Sums<3> start_;
  double largest_;
};

/// Recomputes the last sweep at every point, in double.
template <class T>
Check check_last_sweep(Exec const& exec, Ranks const& ranks, int dimensions, Relaxation<T>& relaxation);

}  // namespace granary::jacobi::detail
