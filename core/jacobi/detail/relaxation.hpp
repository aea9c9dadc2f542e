#pragma once

#include <granary/jacobi.hpp>

#include "core/halo/device/exchange.hpp"
#include "core/jacobi/detail/stencil.hpp"
#include "core/jacobi/host/domain.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::jacobi::detail {

struct LaunchShape {
  enum class Kind { single, resident, fused };
  Kind kind = Kind::single;
  int tile = 0;
  int depth = 1;  ///< sweeps per halo exchange
  std::string label = "single";

  [[nodiscard]] std::string name() const { return label; }
};

/// The candidates that this device can run, the default first. The same on all ranks.
template <class T>
std::vector<LaunchShape> shapes_for(Domain const& domain, Ranks const& ranks);

/// The deepest halo that any shape needs.
Index halo_depth(Domain const& domain);

/// A rank's part of a field, as kernels see it.
template <class T>
struct Field {
  T* u;
  T* previous;  ///< u before the last sweep
  T* f;         ///< null for no source
  Layout layout;
};

/// The state of a run on one rank. Members that sweep or measure are collective; the constructor is not.
template <class T>
class Relaxation {
 public:
  Relaxation(Exec const& exec, Ranks const& ranks, Domain const& domain, bool has_source, bool direct_mpi);

  [[nodiscard]] Field<T> field() const {
    return {u_.data(), previous_.data(), has_source_ ? f_.data() : nullptr, layout_};
  }
  [[nodiscard]] Box const& block() const { return block_; }
  /// The points of the block that sweeps change.
  [[nodiscard]] Box changing() const { return halo::intersection(block_, interior_); }

  /// Call once the block's u and f have been written through `field()`.
  void begin();
  /// Sweeps in passes that are as deep as the shape allows.
  void pass_through(LaunchShape const& shape, Index sweeps, Progress const& progress = {});
  /// The last sweep is a pass of its own, so that `previous` is the field just before it.
  void sweep(LaunchShape const& shape, Index sweeps, Progress const& progress = {});
  double residual();
  /// `advance`, if given, does the sweeps in the place of `sweep`. `checked` is told each residual on the way.
  Result solve(LaunchShape const& shape, Stop const& stop, std::function<void(Index)> const& advance = {},
               std::function<void(Result const&)> const& checked = {});
  /// Gives u and `previous` a halo of one cell.
  void fill_halos();
  /// The largest |u|, the outer layer included.
  double largest_value();

 private:
  void pass(LaunchShape const& shape, int sweeps);

  Exec exec_;
  Ranks ranks_;
  Domain domain_;
  Box block_, stored_, interior_;
  Layout layout_;
  bool has_source_;
  Vector<T> u_, previous_, f_;
  halo::Exchange<T> exchange_;
};

}  // namespace granary::jacobi::detail
