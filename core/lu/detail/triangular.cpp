#include "core/lu/detail/triangular.hpp"

#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/simd.hpp"

namespace granary::lu::detail {

using namespace runtime;

inline constexpr int leaf = on_gpu ? 32 : 16;

/// Substitution with a triangle of order up to `leaf`. The team copies it to scratch, filled up with the identity, and
/// each lane solves one column of b in registers. An upper triangle is a lower one with its indices reversed.
/// `Upper` says which triangle of `a` is meant, before it is transposed.
template <class T, bool Upper, bool Transposed>
struct Substitute {
  static constexpr int threads = on_gpu ? 64 : 1;
  static constexpr int rounds = on_gpu ? 1 : 16;
  static constexpr int columns_per_team = threads * rounds * lanes<T>;
  MatrixBlock<T> a;
  MatrixBlock<T> b;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    int const order = static_cast<int>(a.rows);
    auto const place = [&](int i) { return Upper != Transposed ? order - 1 - i : i; };
    T* const triangle = scratch<T>(team, leaf * leaf);
    for (int round = 0; round < leaf * leaf / threads; ++round) {
      int const i = (round * threads + team.team_rank()) % leaf;
      int const j = (round * threads + team.team_rank()) / leaf;
      triangle[Transposed ? j + i * leaf : i + j * leaf] =
          i < order && j < order ? a(place(i), place(j)) : static_cast<T>(i == j);
    }
    synchronize(team);

    for (int round = 0; round < rounds; ++round) {
      Index const first =
          Index{team.league_rank()} * columns_per_team + (round * threads + team.team_rank()) * lanes<T>;
      if (first >= b.columns) return;
      // Lanes beyond the last column repeat it.
      auto const entry = [&](int i, int l) -> T& { return b(place(i), smaller(first + l, b.columns - 1)); };
      Simd<T> x[leaf];
      GRANARY_UNROLL
      for (int i = 0; i < leaf; ++i) x[i] = i < order ? generate<T>([&](int l) { return entry(i, l); }) : Simd<T>{};
      GRANARY_UNROLL
      for (int j = 0; j < leaf; ++j) {
        if constexpr (Upper) x[j] /= triangle[j + j * leaf];
        GRANARY_UNROLL
        for (int i = j + 1; i < leaf; ++i) x[i] -= triangle[i + j * leaf] * x[j];
      }
      GRANARY_UNROLL
      for (int i = 0; i < leaf; ++i)
        if (i < order)
          for (int l = 0; l < lanes<T>; ++l) entry(i, l) = lane(x[i], l);
    }
  }
};

template <class T, bool Upper, bool Transposed = false>
void solve_triangle(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b, TensorCores const* tensor_cores) {
  if (a.rows == 0 || b.columns == 0) return;
  if (a.rows <= leaf) {
    using Kernel = Substitute<T, Upper, Transposed>;
    BoundedTeams<Kernel::threads> policy(exec, static_cast<int>(divide_up(b.columns, Kernel::columns_per_team)),
                                         Kernel::threads);
    policy.set_scratch_size(fast_scratch, Kokkos::PerTeam(scratch_bytes<T>(leaf * leaf)));
    return Kokkos::parallel_for("granary::lu::substitute", as_kernel_argument(policy), Kernel{a, b});
  }
  Index const cut = split_point(a.rows, leaf);
  // The part of b that is solved first, and the part that depends on it.
  constexpr bool backwards = Upper != Transposed;
  Index const first = backwards ? cut : 0;
  Index const first_count = backwards ? a.rows - cut : cut;
  Index const second = backwards ? 0 : cut;
  Index const second_count = a.rows - first_count;
  auto const solved = b.row_range(first, first_count);
  auto const rest = b.row_range(second, second_count);
  solve_triangle<T, Upper, Transposed>(exec, a.part(first, first, first_count, first_count), solved, tensor_cores);
  if constexpr (Transposed) {
    subtract_transposed_product(exec, a.part(first, second, first_count, second_count), solved, rest);
  } else {
    subtract_product(exec, a.part(second, first, second_count, first_count), solved, rest, tensor_cores);
  }
  solve_triangle<T, Upper, Transposed>(exec, a.part(second, second, second_count, second_count), rest, tensor_cores);
}

template <class T>
void solve_lower(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b, TensorCores const* tensor_cores) {
  solve_triangle<T, false>(exec, a, b, tensor_cores);
}

template <class T>
void solve_upper(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b) {
  solve_triangle<T, true>(exec, a, b, nullptr);
}

template <class T>
void solve_transposed(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b) {
  solve_triangle<T, true, true>(exec, a, b, nullptr);
  solve_triangle<T, false, true>(exec, a, b, nullptr);
}

template void solve_transposed(Exec const&, MatrixBlock<float>, MatrixBlock<float>);
template void solve_transposed(Exec const&, MatrixBlock<double>, MatrixBlock<double>);
template void solve_lower(Exec const&, MatrixBlock<float>, MatrixBlock<float>, TensorCores const*);
template void solve_lower(Exec const&, MatrixBlock<double>, MatrixBlock<double>, TensorCores const*);
template void solve_upper(Exec const&, MatrixBlock<float>, MatrixBlock<float>);
template void solve_upper(Exec const&, MatrixBlock<double>, MatrixBlock<double>);

}  // namespace granary::lu::detail
