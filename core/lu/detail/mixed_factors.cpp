// The library's mixed-precision solver: scaling on the device, around the solver that the program uses.
#include <cmath>

#include "core/lu/detail/mixed.hpp"
#include "core/runtime/device/instance.hpp"

namespace granary::lu {

using namespace runtime;

namespace detail {

/// The exponent that is taken out of a size to leave between 1/2 and 1.
KOKKOS_INLINE_FUNCTION int exponent_of(double size) {
  int exponent = 0;
  if (size < infinity) ::frexp(size, &exponent);
  return exponent;
}

struct Exponents {
  Vector<int> rows, columns;
};

/// Copies `a` with powers of two taken out of each row and then of each column, so that the largest entries are
/// about 1. That changes no digit, and keeps f32 from overflowing.
Exponents copy_scaled(Exec const& exec, Matrix<double const> const& a, MatrixBlock<double> scaled) {
  Index const n = scaled.rows;
  auto const rows = allocate<Vector<int>>("granary::lu::row_exponents", n);
  auto const columns = allocate<Vector<int>>("granary::lu::column_exponents", n);
  // A GPU's threads take a row each. A CPU's take a stretch of rows, so that they read whole cache lines.
  constexpr Index stretch = on_gpu ? 1 : 64;
  Kokkos::parallel_for(
      "granary::lu::scale_rows", Range(exec, 0, divide_up(n, stretch)), KOKKOS_LAMBDA(Index item) {
        Index const first = item * stretch;
        Index const count = smaller(Index{stretch}, n - first);
        double largest[stretch] = {};
        for (Index j = 0; j < n; ++j)
          for (Index i = 0; i < count; ++i) largest[i] = larger(largest[i], ::fabs(a(first + i, j)));
        for (Index i = 0; i < count; ++i) rows(first + i) = exponent_of(largest[i]);
      });
  int const threads = smaller(on_gpu ? 128 : 1, limits().team_size);
  Kokkos::parallel_for(
      "granary::lu::scale_columns", Teams(exec, static_cast<int>(n), threads), KOKKOS_LAMBDA(Team const& team) {
        Index const j = team.league_rank();
        double largest = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, n),
            [&](Index i, double& most) { most = larger(most, ::fabs(::ldexp(a(i, j), -rows(i)))); },
            Kokkos::Max<double>(largest));
        int const exponent = exponent_of(largest);
        if (team.team_rank() == 0) columns(j) = exponent;
        for_items(team, n, [&](Index i) { scaled(i, j) = ::ldexp(a(i, j), -rows(i) - exponent); });
      });
  return {rows, columns};
}

/// The entries of a matrix that may be part of a larger one, column by column.
std::vector<double> entries_of(Exec const& exec, Matrix<double const> const& matrix) {
  auto const rows = static_cast<Index>(matrix.extent(0));
  auto const packed = allocate<Vector<double>>("granary::lu::packed", matrix.extent(0) * matrix.extent(1));
  Kokkos::parallel_for(
      "granary::lu::pack", Range(exec, 0, packed.size()),
      KOKKOS_LAMBDA(Index i) { packed(i) = matrix(i % rows, i / rows); });
  return to_host(exec, packed);
}

Factors<double> factor_copy(Exec const& exec, MatrixBlock<double> a) {
  auto const copy = allocate_square<double>(a.rows);
  Kokkos::parallel_for(
      "granary::lu::copy", Range(exec, 0, a.rows * a.rows),
      KOKKOS_LAMBDA(Index i) { copy(i % a.rows, i / a.rows) = a(i % a.rows, i / a.rows); });
  return factor(exec, copy);
}

}  // namespace detail

struct MixedFactors::State {
  Exec exec;
  Index n = 0;
  std::optional<detail::MixedSolver> solver;  ///< none for a matrix of order 0
  detail::Operators operators;
  std::vector<int> row_exponents, column_exponents;
  std::optional<Factors<double>> exact;  ///< once refinement has stalled

  /// Scales a right-hand side for the scaled matrix, and to a size of about 1. Returns the exponent of that last step.
  int scale(std::span<double> b) const {
    double largest = 0;
    for (Index i = 0; i < n; ++i) {
      b[i] = std::ldexp(b[i], -row_exponents[i]);
      largest = larger(largest, std::abs(b[i]));
    }
    int const exponent = detail::exponent_of(largest);
    for (double& value : b) value = std::ldexp(value, -exponent);
    return exponent;
  }

  std::vector<double> solve_in_f64(std::vector<double> const& b) {
    if (!exact) exact = detail::factor_copy(exec, solver->matrix());
    if (determinant(exec, *exact).sign == 0)
      throw InputError("the matrix is singular, or has an entry that is not finite");
    auto const on_device = allocate<Matrix<double>>("granary::lu::b", n, std::ssize(b) / n);
    upload<double>(exec, b, on_device.data());
    return to_host(exec, lu::solve(exec, *exact, on_device));
  }
};

MixedFactors::MixedFactors(Exec const& exec, Matrix<double const> const& a) {
  ExactThreads const threads(exec);
  Index const n = detail::order_of(a.extent(0), a.extent(1));
  state_ = std::make_unique<State>();
  state_->exec = exec;
  state_->n = n;
  if (n == 0) return;
  auto& solver = state_->solver.emplace(exec, n);
  auto const exponents = detail::copy_scaled(exec, a, solver.matrix());
  state_->row_exponents = to_host(exec, exponents.rows);
  state_->column_exponents = to_host(exec, exponents.columns);
  solver.factor({}, {});
  state_->operators = solver.operators();
}

MixedFactors::~MixedFactors() = default;
MixedFactors::MixedFactors(MixedFactors&&) noexcept = default;
MixedFactors& MixedFactors::operator=(MixedFactors&&) noexcept = default;

MixedSolution MixedFactors::solve(Matrix<double const> const& b) {
  State& state = *state_;
  ExactThreads const threads(state.exec);
  Index const n = state.n;
  auto const count = static_cast<Index>(b.extent(1));
  detail::require_rows(b.extent(0), n);
  MixedSolution solution{allocate<Matrix<double>>("granary::lu::x", n, count), 0};
  if (n == 0 || count == 0) return solution;

  std::vector<double> scaled = detail::entries_of(state.exec, b);
  std::vector<int> exponents(count);
  for (Index k = 0; k < count; ++k) exponents[k] = state.scale(std::span(scaled).subspan(k * n, n));

  auto refined = state.exact ? std::nullopt : detail::refine_columns(state.operators, scaled, n);
  solution.refinement_iterations = refined ? std::optional(refined->iterations) : std::nullopt;
  std::vector<double> x = refined ? std::move(refined->x) : state.solve_in_f64(scaled);
  for (Index k = 0; k < count; ++k)
    for (Index i = 0; i < n; ++i) x[k * n + i] = std::ldexp(x[k * n + i], exponents[k] - state.column_exponents[i]);
  upload<double>(state.exec, x, solution.x.data());
  return solution;
}

}  // namespace granary::lu
