// The hopping term D between the two parities.
#pragma once

#include "core/runtime/host/context.hpp"
#include "core/wilson/detail/clover.hpp"
#include "core/wilson/detail/gauge.hpp"

namespace granary::wilson {

/// out = factor D in + keep x, on the sites of `parity`. `in` has the other parity; `x` may be absent, or be `out`.
template <class T>
struct Hop {
  Spinors<T> out;
  int parity = even;
  Spinors<T> in;
  double factor = 1;
  Spinors<T> x = {};
  double keep = 0;
  bool adjoint = false;
  /// If there are any, they multiply x, or with `blocks_last` the whole sum.
  CloverBlocks<T> blocks = {};
  bool blocks_last = false;
};

template <class T>
class Dslash {
 public:
  /// For up to `rhs_count` right-hand sides. Links keep 12 reals if `compress` allows it and they are in SU(3).
  Dslash(Gauge const& gauge, Hops const& hops, int rhs_count, bool compress);

  /// Collective. The faces travel while the sites within the rank are done.
  void apply(RhsSet const& batch, Hop<T> const& hop);
  /// Chooses the shape, by applying it so. Collective.
  void tune(runtime::Context const& context, RhsSet const& batch, Hop<T> const& hop);

  [[nodiscard]] int reals() const { return reals_; }
  [[nodiscard]] std::string shape_name() const { return std::to_string(reals_) + " reals " + shape_.name(); }

 private:
  template <int Reals>
  void apply_with(RhsSet const& batch, Hop<T> const& hop);

  LaunchShape shape_;
  Domain domain_;
  Hops hops_;
  int reals_;
  Store<T> links_;
  halo::Messenger<T> messenger_;
};

/// out = (A_oo - D_oe A_ee^-1 D_eo / 4) in, or its adjoint, where A is `diagonal` times the blocks, if there are any.
/// Leaves `diagonal` A_ee^-1 D_eo in on the even sites `between`.
template <class T>
struct Schur {
  Dslash<T>* dslash;
  CloverBlocks<T> blocks;
  double diagonal;
  Spinors<T> between;

  void apply(RhsSet const& batch, Spinors<T> const& out, Spinors<T> const& in, bool adjoint = false) const {
    dslash->apply(batch, {between, even, in, 1, {}, 0, adjoint, blocks, true});
    dslash->apply(batch, {out, odd, between, -0.25 / diagonal, in, diagonal, adjoint, blocks});
  }
};

/// Of a Dslash with whole links, its halo, and so many fields.
template <class T>
double dslash_bytes(Sites const& sites, int rhs_count, int fields) {
  auto const places = static_cast<double>(layer_size_of<T>(sites, 1));
  return (places * (2 * directions * 18 + fields * rhs_count * spinor_reals) +
          static_cast<double>(sites.surface()) * rhs_count * spinor_reals) *
         sizeof(T);
}

}  // namespace granary::wilson
