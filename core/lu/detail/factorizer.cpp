#include "core/lu/detail/factorizer.hpp"

#include "core/lu/detail/permute.hpp"
#include "core/lu/detail/triangular.hpp"
#include "core/runtime/device/instance.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::lu {

using namespace runtime;

namespace detail {

Index LaunchShape::panel_width(Index n) const {
  Index normal = on_gpu ? 512 : 128;
  if (n > (on_gpu ? 6000 : 2000)) normal *= 2;
  if (on_gpu && n > 24000) normal *= 2;
  Index const wanted = doublings >= 0 ? normal << doublings : normal >> -doublings;
  return smaller<Index>(wanted, (limits().scratch - scratch_alignment) / Index{sizeof(double)} / 32 * 32);
}

Index order_of(std::size_t rows, std::size_t columns) {
  if (rows != columns || static_cast<Index>(rows) > largest_order)
    throw InputError("LU needs a square matrix, but this one is " + std::to_string(rows) + " x " +
                     std::to_string(columns));
  return static_cast<Index>(rows);
}

void require_rows(std::size_t rows, Index order) {
  if (static_cast<Index>(rows) != order)
    throw InputError("the right-hand side has " + std::to_string(rows) + " rows, but the matrix has " +
                     std::to_string(order));
}

void count_up(Exec const& exec, int* labels, Index count) {
  Kokkos::parallel_for(
      "granary::lu::label_rows", Range(exec, 0, count), KOKKOS_LAMBDA(Index i) { labels[i] = static_cast<int>(i); });
}

template <class T>
void Factorizer<T>::update(MatrixBlock<T> a, Index first, Index count, Index end) {
  Index const next = first + count;
  MatrixBlock<T> const beside = a.part(first, next, count, end - next);
  solve_lower(exec_, a.part(first, first, count, count), beside, tensor_cores_);
  subtract_product(exec_, a.part(next, first, a.rows - next, count), beside,
                   a.part(next, next, a.rows - next, end - next), tensor_cores_);
}

template <class T>
Factorizer<T>::Factorizer(Exec const& exec, Index n, TensorCores const* tensor_cores)
    : exec_(exec),
      tensor_cores_(tensor_cores),
      strips_(exec, n, teams_at_once(exec)),
      strip_origin_(allocate<Vector<int>>("granary::lu::strip_origin", n)),
      panel_origin_(allocate<Vector<int>>("granary::lu::panel_origin", n)) {
  prepare_products(exec);
}

template <class T>
void Factorizer<T>::factor_columns(MatrixBlock<T> panel, Index first, Index count) {
  Index const rows = panel.rows - first;
  Index const width = strips_.width_for(rows);
  if (count <= width) {
    strips_.factor(panel.part(first, first, rows, count), strip_origin_.data());
    return permute_rows(exec_, panel.row_range(first, rows), strip_origin_.data(), count, panel_origin_.data() + first);
  }
  Index const left = split_point(count, width);
  factor_columns(panel, first, left);
  update(panel, first, left, first + count);
  factor_columns(panel, first + left, count - left);
}

template <class T>
void Factorizer<T>::factor(MatrixBlock<T> a, int* rows, LaunchShape shape, Progress const& progress) {
  Index const n = a.rows;
  Index const width = shape.panel_width(n);
  strips_.restart();
  count_up(exec_, rows, n);
  for (Index first = 0; first < n; first += width) {
    if (progress) progress(1 - std::pow(1 - static_cast<double>(first) / static_cast<double>(n), 3));
    Index const count = smaller(width, n - first);
    count_up(exec_, panel_origin_.data(), n - first);
    factor_columns(a.part(first, first, n - first, count), 0, count);
    permute_rows(exec_, a.row_range(first, n - first), panel_origin_.data(), count, rows + first, first, count);
    update(a, first, count, n);
  }
}

template class Factorizer<float>;
template class Factorizer<double>;

}  // namespace detail

template <class T>
Factors<T> factor(Exec const& exec, Matrix<T> const& a) {
  ExactThreads const threads(exec);
  Index const n = detail::order_of(a.extent(0), a.extent(1));
  Factors<T> factors{a, allocate<Vector<int>>("granary::lu::rows", n)};
  detail::Factorizer<T> factorizer(exec, n);
  factorizer.factor(block_of(a), factors.rows.data(), {});
  exec.fence();  // before the work space goes
  return factors;
}

template <class T>
Matrix<T> solve(Exec const& exec, Factors<T> const& factors, InputMatrix<T> const& b) {
  ExactThreads const threads(exec);
  detail::require_rows(b.extent(0), static_cast<Index>(factors.lu.extent(0)));
  auto x = allocate<Matrix<T>>("granary::lu::x", b.extent(0), b.extent(1));
  auto const rows = factors.rows;
  auto const n = static_cast<Index>(rows.size());
  Kokkos::parallel_for(
      "granary::lu::permute_right_hand_sides", Range(exec, 0, x.size()),
      KOKKOS_LAMBDA(Index i) { x(i % n, i / n) = b(rows(i % n), i / n); });
  detail::solve_lower(exec, block_of(factors.lu), block_of(x));
  detail::solve_upper(exec, block_of(factors.lu), block_of(x));
  return x;
}

template <class T>
Determinant determinant(Exec const& exec, Factors<T> const& factors) {
  ExactThreads const threads(exec);
  auto const lu = factors.lu;
  auto const diagonal = allocate<Vector<double>>("granary::lu::diagonal", lu.extent(0));
  Kokkos::parallel_for(
      "granary::lu::diagonal", Range(exec, 0, lu.extent(0)), KOKKOS_LAMBDA(Index i) { diagonal(i) = lu(i, i); });
  int sign = 1;
  long double log10_abs = 0;
  for (double const pivot : to_host(exec, diagonal)) {
    if (pivot == 0 || !std::isfinite(pivot)) return {0, -infinity};
    if (pivot < 0) sign = -sign;
    log10_abs += std::log10(std::abs(pivot));
  }
  auto rows = to_host(exec, factors.rows);
  for (int i = 0; i < std::ssize(rows); ++i)
    while (rows[i] != i) {  // each swap that sorts the permutation changes the sign
      std::swap(rows[i], rows[rows[i]]);
      sign = -sign;
    }
  return {sign, static_cast<double>(log10_abs)};
}

template Factors<float> factor(Exec const&, Matrix<float> const&);
template Factors<double> factor(Exec const&, Matrix<double> const&);
template Matrix<float> solve(Exec const&, Factors<float> const&, Matrix<float const> const&);
template Matrix<double> solve(Exec const&, Factors<double> const&, Matrix<double const> const&);
template Determinant determinant(Exec const&, Factors<float> const&);
template Determinant determinant(Exec const&, Factors<double> const&);

}  // namespace granary::lu
