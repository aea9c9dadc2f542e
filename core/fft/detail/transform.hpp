#pragma once

#include <granary/fft.hpp>
#include <map>
#include <optional>
#include <tuple>

#include "core/runtime/device/backend.hpp"
#include "core/runtime/device/local_fft.hpp"
#include "core/runtime/host/ranks.hpp"

namespace granary::fft::detail {

/// Several ranks transform their planes, transpose the field so that each has whole columns along z, transform those,
/// and transpose it back. Arrays hold real and imaginary parts in turn.
template <class T>
class Transform {
 public:
  /// Not collective.
  Transform(Exec const& exec, runtime::Ranks const& ranks, Grid const& grid, bool direct_mpi);

  /// Makes the library's plans for such a call, unless it has them. Not collective. If `tuned`, it overwrites both
  /// arrays.
  void prepare(T const* in, T* out, Direction direction, bool tuned);
  /// Collective, after `prepare`.
  void run(T const* in, T* out, Direction direction);

  [[nodiscard]] Exec const& exec() const { return exec_; }
  [[nodiscard]] runtime::Ranks const& ranks() const { return ranks_; }
  /// Of this rank's planes.
  [[nodiscard]] Index points() const { return planes_ * grid_.ny * grid_.nx; }

  // Public because CUDA allows device lambdas in public members only.
  void scale(T* values, T factor) const;
  /// From the planes to `packed_`, or back; on the way back, the values are multiplied by the factor.
  void rearrange(T* values, bool packing, T factor) const;

 private:
  /// What a plan of the library's is bound to: the direction, whether it is in place, and the alignment of each array.
  using PlanKey = std::tuple<Direction, bool, int, int>;
  static PlanKey key_of(T const* in, T const* out, Direction direction);

  /// From the packed planes to the columns, or back.
  void transpose_across_ranks(bool to_columns);

  Exec exec_;
  runtime::Ranks ranks_;
  Grid grid_;
  bool direct_mpi_;
  Index planes_, rows_;  ///< this rank's share of z, and of y while it holds columns
  Vector<T> packed_, columns_;
  Kokkos::View<T*, runtime::PinnedSpace> staged_packed_, staged_columns_;
  std::map<PlanKey, runtime::LocalFft<T>> of_planes_;
  std::map<Direction, runtime::LocalFft<T>> of_columns_;
};

}  // namespace granary::fft::detail
