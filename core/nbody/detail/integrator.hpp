#pragma once

#include <granary/nbody.hpp>

#include "core/nbody/detail/kernels.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::nbody::detail {

struct LaunchShape {
  enum class Kind {
    one_sided,
    resident,  ///< all steps in one launch of one team
    mutual,    ///< each pair once
  };
  int group = 1;  ///< Simd vectors of targets per thread: 1, 2 or 4; one of `mutual_groups` if mutual
  Kind kind = Kind::one_sided;

  [[nodiscard]] std::string name() const {
    return kind == Kind::resident ? "resident" : (kind == Kind::mutual ? "mutual" : "group") + std::to_string(group);
  }
};

inline constexpr int mutual_groups[] = {on_gpu ? 8 : 2, 4};

/// The candidates for this many bodies, the default first. Collective, and the same on all ranks.
template <class T>
std::vector<LaunchShape> shapes_for(Index count, Ranks const& ranks = Ranks());

/// The most partial sums that any shape keeps of an acceleration.
Index partial_sums_for(Index count);

/// Holds the work space, so that steps allocate nothing. Each rank has all the bodies, sums a share of the pairs, and
/// adds the other ranks' sums to its own. All members but the constructor are collective.
template <class T>
class Integrator {
 public:
  Integrator(Exec const& exec, Bodies<T> bodies, double softening, Ranks const& ranks = Ranks(),
             bool direct_mpi = false);

  /// Takes steps + 1 force evaluations; one less if it `goes_on` from the last call of this or of `accelerations`.
  void advance(LaunchShape shape, Index steps, double dt, Progress const& progress = {}, bool goes_on = false);
  Triples<T> accelerations(LaunchShape shape);
  /// Also writes each body's sum of m / r to `potentials`, if that is given.
  double energy(T* potentials = nullptr);
  /// Later steps add to these tracks, which may be null.
  void track_with(Tracker const& tracker) { tracker_ = tracker; }

  // Public because CUDA allows device lambdas in public members only.
  void pack_points();
  PartialSums<T> over_ranks(PartialSums<T> const& own, int axes);

 private:
  /// Returns where it put the sums.
  PartialSums<T> sum_forces(LaunchShape shape);
  template <Sum What>
  PartialSums<T> sum_forces_as(LaunchShape shape);
  template <class Kernel>
  PartialSums<T> sum_one_sided();
  template <class Kernel>
  PartialSums<T> sum_mutual();

  Exec exec_;
  Bodies<T> bodies_;
  Index count_;
  T softening2_;
  Vector<Point<T>> points_;
  Vector<T> storage_;
  PartialSums<T> sums_;
  PartialSums<T> latest_{};
  Tracker tracker_;
  Ranks ranks_;
  bool direct_mpi_;
  Vector<T> totals_;
  Kokkos::View<T*, PinnedSpace> staged_totals_;
};

}  // namespace granary::nbody::detail
