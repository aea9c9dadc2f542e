// One sweep per pass over memory.
#include "core/jacobi/detail/stencil.hpp"

namespace granary::jacobi::detail {

/// A thread takes `span` vectors of a row through `Rise` planes, keeping each column's values in registers.
inline constexpr int span = on_gpu ? 1 : 4096;

template <class T, int Dims, int Rise>
struct SingleSweep {
  SweepArrays<T> pass;

  /// The threads that the box needs along an axis.
  [[nodiscard]] Index needs(int axis) const {
    return divide_up(pass.box.extent(axis), axis == 0 ? span * lanes<T> : axis == 1 ? 1 : Rise);
  }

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

  /// For the thread at (i, j, k), which may lie beyond the box.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j, Index k) const {
    Box const& box = pass.box;
    Index const first = box.lo[0] + i * span * lanes<T>;
    Index const y = Dims == 2 ? 0 : box.lo[1] + j;
    Index const z = box.lo[2] + k * Rise;
    if (first >= box.hi[0] || (Dims == 3 && y >= box.hi[1])) return;
    Index const at = pass.layout(first, y, z);
    int const length = on_gpu ? 1 : static_cast<int>(smaller<Index>(span * lanes<T>, box.hi[0] - first));
    if (z + Rise <= box.hi[2]) {
      for (int x = 0; x < length; x += lanes<T>) update<Rise>(at + x, length - x);
    } else {
      for (int plane = 0; plane < static_cast<int>(box.hi[2] - z); ++plane)
        for (int x = 0; x < length; x += lanes<T>) update<1>(at + plane * pass.layout.plane + x, length - x);
    }
  }
};

/// A team is a brick of threads whose sides are powers of two, so that it suits a box of any proportions.
template <class T, int Dims>
struct Bricks {
  static constexpr int rise = on_gpu ? Dims + 2 : 2;
  SingleSweep<T, Dims, rise> sweep;
  int shift[halo::axes] = {};       ///< log2 of a brick's sides
  unsigned count[halo::axes] = {};  ///< of bricks

  explicit Bricks(SweepArrays<T> const& pass) : sweep{pass} {
    // In 3-D, rows next to each other share what they read.
    int left = std::ilogb(smaller(on_gpu ? (Dims == 2 ? 256 : 128) : 1, limits().team_size));
    for (int const most : {Dims == 3 ? 6 : 8, 8})
      for (int axis = 0; axis < halo::axes; ++axis)
        for (; left > 0 && shift[axis] < most && Index{1} << shift[axis] < sweep.needs(axis); --left) ++shift[axis];
    for (int axis = 0; axis < halo::axes; ++axis) count[axis] = divide_up(sweep.needs(axis), Index{1} << shift[axis]);
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Member const& team) const {
    auto const brick = static_cast<unsigned>(team.league_rank());
    unsigned const row = brick / count[0];
    unsigned const slab = Dims == 2 ? row : row / count[1];
    int const thread = team.team_rank();
    sweep(Index{brick - row * count[0]} << shift[0] | (thread & ((1 << shift[0]) - 1)),
          Index{row - slab * count[1]} << shift[1] | (thread >> shift[0] & ((1 << shift[1]) - 1)),
          Index{slab} << shift[2] | thread >> (shift[0] + shift[1]));
  }
};

template <class T, int Dims>
struct ResidentSweeps {
  SingleSweep<T, Dims, 2> sweep;
  int needs[halo::axes];
  Index sweeps;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    auto now = sweep;
    for (Index done = 0; done < sweeps; ++done) {
      for_items(team, needs[0] * needs[1] * needs[2], [&](int item) {
        int const row = needs[0] == 1 ? item : item / needs[0];
        int const slab = Dims == 2 ? row : row / needs[1];
        now(item - row * needs[0], row - slab * needs[1], slab);
      });
      synchronize(team);
      T* const written = now.pass.out;
      now.pass.out = const_cast<T*>(now.pass.in);
      now.pass.in = written;
    }
  }
};

template <class T>
void sweep_once(Exec const& exec, int dimensions, SweepArrays<T> const& pass) {
  auto const launch = [&](auto const& bricks) {
    auto const teams = static_cast<int>(bricks.count[0] * bricks.count[1] * bricks.count[2]);
    int const threads = 1 << (bricks.shift[0] + bricks.shift[1] + bricks.shift[2]);
    Kokkos::parallel_for("granary::jacobi::sweep",
                         as_kernel_argument(BoundedTeams < on_gpu ? 1024 : 1 > (exec, teams, threads)), bricks);
  };
  if (dimensions == 2) {
    launch(Bricks<T, 2>(pass));
  } else {
    launch(Bricks<T, 3>(pass));
  }
}

template <class T, int Dims>
void launch_resident(Exec const& exec, SweepArrays<T> const& pass, Index sweeps) {
  ResidentSweeps<T, Dims> kernel{{pass}, {}, sweeps};
  for (int axis = 0; axis < halo::axes; ++axis) kernel.needs[axis] = static_cast<int>(kernel.sweep.needs(axis));
  run_resident("granary::jacobi::resident_sweeps", exec, kernel.needs[0] * kernel.needs[1] * kernel.needs[2], kernel);
}

template <class T>
void sweep_resident(Exec const& exec, int dimensions, SweepArrays<T> const& pass, Index sweeps) {
  if (dimensions == 2) {
    launch_resident<T, 2>(exec, pass, sweeps);
  } else {
    launch_resident<T, 3>(exec, pass, sweeps);
  }
}

template void sweep_once(Exec const&, int, SweepArrays<float> const&);
template void sweep_once(Exec const&, int, SweepArrays<double> const&);
template void sweep_resident(Exec const&, int, SweepArrays<float> const&, Index);
template void sweep_resident(Exec const&, int, SweepArrays<double> const&, Index);

}  // namespace granary::jacobi::detail
