// One sweep per pass over memory.
#include "core/jacobi/detail/stencil.hpp"

namespace granary::jacobi::detail {

/// An item takes `Span` vectors of a row through `Rise` planes, keeping the column's values in registers.
template <class T, int Dims, int Span, int Rise>
struct SingleSweep {
  Pass<T> pass;
  Index per_row;

  explicit SingleSweep(Pass<T> const& of) : pass(of), per_row(divide_up(of.box.extent(0), Span * lanes<T>)) {
    // Whole warps per row, so that they start on cache lines.
    if (Span == 1 && per_row >= 256) per_row = round_up(per_row, 64);
  }

  [[nodiscard]] Index items() const { return per_row * pass.box.extent(1) * divide_up(pass.box.extent(2), Rise); }

  template <int Planes>
  KOKKOS_FORCEINLINE_FUNCTION void update(Index at, Index cells_left) const {
    Index const plane = pass.layout.plane;
    Simd<T> column[Planes + 2];
    Simd<T> partial[Planes];
    GRANARY_UNROLL
    for (int k = 0; k < Planes + 2; ++k) column[k] = load(pass.in + at + (k - 1) * plane);
    GRANARY_UNROLL
    for (int k = 0; k < Planes; ++k)
      partial[k] = lateral_sum<Dims>(pass.in + at + k * plane, pass.layout.pitch) + column[k];
    if (pass.f != nullptr) {
      GRANARY_UNROLL
      for (int k = 0; k < Planes; ++k) partial[k] += load(pass.f + at + k * plane);
    }
    GRANARY_UNROLL
    for (int k = 0; k < Planes; ++k)
      store_first(pass.out + at + k * plane, updated<Dims, T>(partial[k], column[k + 2]), cells_left);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index item) const {
    Box const& box = pass.box;
    Index const row = item / per_row;
    Index const slab = Dims == 2 ? row : row / (box.hi[1] - box.lo[1]);
    Index const first = box.lo[0] + (item - row * per_row) * Span * lanes<T>;
    Index const y = Dims == 2 ? 0 : box.lo[1] + row - slab * (box.hi[1] - box.lo[1]);
    Index const z = box.lo[2] + slab * Rise;
    Index const end = smaller(first + Span * lanes<T>, box.hi[0]);
    Index const start = pass.layout(0, y, z);
    if (z + Rise <= box.hi[2]) {
      for (Index x = first; x < end; x += lanes<T>) update<Rise>(start + x, end - x);
    } else {
      for (Index k = 0; k < box.hi[2] - z; ++k)
        for (Index x = first; x < end; x += lanes<T>) update<1>(start + k * pass.layout.plane + x, end - x);
    }
  }
};

inline constexpr int span = on_gpu ? 1 : 4096;

template <class T, int Dims>
struct ResidentSweeps {
  SingleSweep<T, Dims, span, 2> sweep;
  Index items;
  Index sweeps;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    auto now = sweep;
    for (Index done = 0; done < sweeps; ++done) {
      for_items(team, items, now);
      synchronize(team);
      T* const written = now.pass.out;
      now.pass.out = const_cast<T*>(now.pass.in);
      now.pass.in = written;
    }
  }
};

template <class T>
void sweep_once(Exec const& exec, int dimensions, Pass<T> const& pass) {
  auto const launch = [&](auto const& kernel) {
    Kokkos::parallel_for("granary::jacobi::sweep", Range(exec, 0, kernel.items()), kernel);
  };
  constexpr int rise = on_gpu ? 4 : 2;
  dimensions == 2 ? launch(SingleSweep<T, 2, span, rise>(pass)) : launch(SingleSweep<T, 3, span, rise>(pass));
}

template <class T, int Dims>
void launch_resident(Exec const& exec, Pass<T> const& pass, Index sweeps) {
  SingleSweep<T, Dims, span, 2> const sweep(pass);
  run_resident("granary::jacobi::resident_sweeps", exec, sweep.items(),
               ResidentSweeps<T, Dims>{sweep, sweep.items(), sweeps});
}

template <class T>
void sweep_resident(Exec const& exec, int dimensions, Pass<T> const& pass, Index sweeps) {
  dimensions == 2 ? launch_resident<T, 2>(exec, pass, sweeps) : launch_resident<T, 3>(exec, pass, sweeps);
}

template void sweep_once(Exec const&, int, Pass<float> const&);
template void sweep_once(Exec const&, int, Pass<double> const&);
template void sweep_resident(Exec const&, int, Pass<float> const&, Index);
template void sweep_resident(Exec const&, int, Pass<double> const&, Index);

}  // namespace granary::jacobi::detail
