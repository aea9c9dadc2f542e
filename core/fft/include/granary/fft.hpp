// Three-dimensional complex Fourier transforms, with NumPy's sign and scaling, of a field that ranks share by planes.
#pragma once

#include <mpi.h>

#include <granary/views.hpp>
#include <memory>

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

namespace detail {
template <class T>
class Transform;
}

/// Keeps the library's plans and the buffers between ranks, for many transforms on one grid. T is float or double.
/// It must be destroyed before Kokkos is finalized, and `comm` must outlive it.
template <class T>
class Plan {
 public:
  /// Collective.
  Plan(Exec const& exec, MPI_Comm comm, Grid const& grid);
  ~Plan();
  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;

  /// Collective, and waits for the device. Both Views hold this rank's planes, and may be the same. They may be others
  /// in each call. The first call in each direction, in place or not, takes longer.
  void transform(Vector<Kokkos::complex<T>> const& out, Vector<Kokkos::complex<T> const> const& in,
                 Direction direction = Direction::forward);

 private:
  std::unique_ptr<detail::Transform<T>> transform_;
};

/// One transform, with a plan of its own. Collective. Both Views hold this rank's planes, and may be the same. T is
/// float or double.
template <class T>
void transform(Exec const& exec, MPI_Comm comm, Grid const& grid, Vector<Kokkos::complex<T>> const& out,
               InputVector<Kokkos::complex<T>> const& in, Direction direction = Direction::forward);

}  // namespace granary::fft
