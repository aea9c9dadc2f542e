#pragma once

#include <granary/fft.hpp>
#include <optional>

#include "core/runtime/device/backend.hpp"
#include "core/runtime/device/local_fft.hpp"
#include "core/runtime/host/ranks.hpp"

namespace granary::fft::detail {

/// Several ranks transform their planes, trade them for whole columns along z, transform those, and trade them back.
/// Arrays hold real and imaginary parts in turn.
template <class T>
class Transform {
 public:
  /// Not collective. If `tuned`, it overwrites both arrays.
  Transform(Exec const& exec, runtime::Ranks const& ranks, Grid const& grid, T const* in, T* out, Direction direction,
            bool direct_mpi, bool tuned);

  /// Collective.
  void run();

  // Public because CUDA allows device lambdas in public members only.
  void scale() const;
  void rearrange(bool packing) const;

 private:
  /// Between the packed planes and the columns.
  void trade(bool to_columns);

  Exec exec_;
  runtime::Ranks ranks_;
  Grid grid_;
  T* out_;
  T factor_;
  bool direct_mpi_;
  Index planes_, rows_;  ///< this rank's share of z, and of y while it holds columns
  Vector<T> packed_, columns_;
  Kokkos::View<T*, runtime::PinnedSpace> staged_packed_, staged_columns_;
  std::optional<runtime::LocalFft<T>> of_planes_, of_columns_;
};

}  // namespace granary::fft::detail
