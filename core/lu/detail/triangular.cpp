#include "core/lu/detail/triangular.hpp"

#include "core/runtime/device/simd.hpp"
#include "core/runtime/device/team_maximum.hpp"

namespace granary::lu::detail {

using namespace runtime;

/// Divides by one number many times. A GPU's division is slow, so it multiplies by the inverse, and corrects that once.
template <class T>
class Divisor {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Divisor(T value = 1)
      : value_(value), inverse_(1 / value), is_moderate_(magnitude(value) > T(1e-30) && magnitude(value) < T(1e30)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Simd<T> quotient(Simd<T> dividend) const {
    if (!on_gpu || !is_moderate_) return dividend / value_;
    Simd<T> const nearly = dividend * inverse_;
    return nearly + (dividend - nearly * value_) * inverse_;
  }

 private:
  T value_, inverse_;
  bool is_moderate_;
};

/// Substitution with a small triangle. A team keeps `Vectors` vectors of b's columns in registers, with the rows
/// divided among its threads. Each row, once solved, goes through scratch to the others. An upper triangle is a lower
/// one with its indices reversed. `Upper` says which triangle of `a` is meant, before it is transposed.
template <class T, bool Upper, bool Transposed, int Vectors>
struct Substitute {
  static constexpr int most_threads = on_gpu ? 256 : 1;
  static constexpr int own_rows = on_gpu ? 1 : 16;
  static constexpr int steps = 16;                // whose entries of the triangle are loaded together
  static constexpr int rounds = on_gpu ? 1 : 16;  // of columns, for each team
  static constexpr int columns_per_round = Vectors * lanes<T>;
  using V = Simd<T>;

  MatrixBlock<T> a;
  MatrixBlock<T> b;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    int const order = static_cast<int>(a.rows);
    int const first_row = on_gpu ? team.team_rank() * own_rows : 0;
    auto const place = [&](int i) { return Upper != Transposed ? order - 1 - i : i; };
    V* const solved = near_scratch<V>(team, 2 * Vectors);  // a thread may be one row ahead of another
    Divisor<T> diagonal[own_rows];
    if constexpr (Upper)
      for (int k = 0, i = first_row; k < own_rows; ++k, ++i)
        diagonal[k] = Divisor<T>(i < order ? a(place(i), place(i)) : 1);
    T factor[own_rows][steps];
    auto const load_factors = [&](int first_step) {
      GRANARY_UNROLL
      for (int k = 0; k < own_rows; ++k) {
        GRANARY_UNROLL
        for (int step = 0; step < steps; ++step) {
          int const i = first_row + k;
          int const j = first_step + step;
          factor[k][step] = j >= i || i >= order ? 0 : Transposed ? a(place(j), place(i)) : a(place(i), place(j));
        }
      }
    };

    for (int round = 0; round < rounds; ++round) {
      Index const first = (Index{team.league_rank()} * rounds + round) * columns_per_round;
      if (first >= b.columns) return;
      // Lanes beyond the last column repeat it.
      auto const entry = [&](int i, int v, int l) -> T& {
        return b(place(i), smaller(first + Index{v} * lanes<T> + l, b.columns - 1));
      };
      V x[own_rows][Vectors];
      for_own([&](int k, int v) {
        x[k][v] = first_row + k < order ? generate<T>([&](int l) { return entry(first_row + k, v, l); }) : V{};
      });
      for (int first_step = 0; first_step < (on_gpu ? order : 1); first_step += steps) {
        if (round == 0) load_factors(first_step);
        GRANARY_UNROLL
        for (int step = 0; step < steps; ++step) {
          V* const row = solved + step % 2 * Vectors;
          for_own([&](int k, int v) {
            if (first_row + k != first_step + step) return;
            if constexpr (Upper) x[k][v] = diagonal[k].quotient(x[k][v]);
            row[v] = x[k][v];
          });
          synchronize(team);
          for_own([&](int k, int v) {
            if (first_row + k > first_step + step) x[k][v] -= factor[k][step] * row[v];
          });
        }
      }
      for_own([&](int k, int v) {
        if (first_row + k < order)
          for (int l = 0; l < lanes<T>; ++l) entry(first_row + k, v, l) = lane(x[k][v], l);
      });
    }
  }

  template <class Visit>
  static KOKKOS_FORCEINLINE_FUNCTION void for_own(Visit const& visit) {
    GRANARY_UNROLL
    for (int k = 0; k < own_rows; ++k) {
      GRANARY_UNROLL
      for (int v = 0; v < Vectors; ++v) visit(k, v);
    }
  }

  static Index largest_order() { return Index{own_rows} * smaller(int{most_threads}, limits().team_size); }

  void launch(Exec const& exec) const {
    auto const threads = static_cast<int>(on_gpu ? round_up(a.rows, 32) : 1);
    BoundedTeams<most_threads> policy(exec, static_cast<int>(divide_up(b.columns, rounds * columns_per_round)),
                                      threads);
    policy.set_scratch_size(fast_scratch, Kokkos::PerTeam(scratch_bytes<V>(2 * Vectors)));
    Kokkos::parallel_for("granary::lu::substitute", as_kernel_argument(policy), *this);
  }
};

/// Substitution with one thread for each column. That suits a CPU with too few columns to fill its vectors: it takes a
/// large triangle in one launch.
template <class T, bool Upper, bool Transposed>
struct SubstituteByColumn {
  MatrixBlock<T> a;
  MatrixBlock<T> b;

  KOKKOS_INLINE_FUNCTION void operator()(Index column) const {
    T* const x = &b(0, column);
    for (Index step = 0; step < a.rows; ++step) {
      Index const j = Upper != Transposed ? a.rows - 1 - step : step;
      Index const first = Upper ? 0 : j + 1;
      Index const end = Upper ? j : a.rows;
      T unknown = x[j];
      for (Index i = first; i < end && Transposed; ++i) unknown -= a(i, j) * x[i];
      if (Upper) unknown /= a(j, j);
      x[j] = unknown;
      for (Index i = first; i < end && !Transposed; ++i) x[i] -= a(i, j) * unknown;
    }
  }
};

template <class T, bool Upper, bool Transposed = false>
void solve_triangle(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b, TensorCores const* tensor_cores) {
  if (a.rows == 0 || b.columns == 0) return;
  using OneVector = Substitute<T, Upper, Transposed, 1>;
  using ManyColumns = Substitute<T, Upper, Transposed, on_gpu && !Transposed ? 8 : 1>;
  // With many columns, products do the work faster. With few, it is the launches that take the time.
  Index leaf = smaller<Index>(OneVector::largest_order(), b.columns > 1024 ? 32 : 256);
  if constexpr (!on_gpu) {
    if (b.columns <= 4) leaf = 256;
    if (b.columns <= 4 && a.rows <= leaf)
      return Kokkos::parallel_for("granary::lu::substitute", Range(exec, 0, b.columns),
                                  SubstituteByColumn<T, Upper, Transposed>{a, b});
  }
  if (a.rows <= leaf) return b.columns <= 128 ? OneVector{a, b}.launch(exec) : ManyColumns{a, b}.launch(exec);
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
void solve_lower_transposed(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b) {
  solve_triangle<T, false, true>(exec, a, b, nullptr);
}

template <class T>
void solve_upper_transposed(Exec const& exec, MatrixBlock<T> a, MatrixBlock<T> b) {
  solve_triangle<T, true, true>(exec, a, b, nullptr);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRANARY_INSTANTIATE_TRIANGULAR(T)                                                     \
  template void solve_lower(Exec const&, MatrixBlock<T>, MatrixBlock<T>, TensorCores const*); \
  template void solve_upper(Exec const&, MatrixBlock<T>, MatrixBlock<T>);                     \
  template void solve_lower_transposed(Exec const&, MatrixBlock<T>, MatrixBlock<T>);          \
  template void solve_upper_transposed(Exec const&, MatrixBlock<T>, MatrixBlock<T>);
// NOLINTEND(bugprone-macro-parentheses)
GRANARY_INSTANTIATE_TRIANGULAR(float)
GRANARY_INSTANTIATE_TRIANGULAR(double)

}  // namespace granary::lu::detail
