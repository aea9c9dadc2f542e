#include "core/lu/detail/block_inverses.hpp"

#include "core/lu/detail/entries.hpp"
#include "core/lu/detail/triangular.hpp"

namespace granary::lu::detail {

using namespace runtime;

template <class T>
struct MinusIdentities {
  MatrixBlock<T> lower, upper;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, Index j) const {
    lower(i, j) = upper(i, j) = i == j % BlockInverses<T>::block ? -1 : 0;
  }
};

template <class T>
BlockInverses<T>::BlockInverses(Exec const& exec, Index n)
    : exec_(exec),
      lower_(allocate<Matrix<T>>("granary::lu::lower_inverses", block, n)),
      upper_(allocate<Matrix<T>>("granary::lu::upper_inverses", block, n)) {
  for (Index k = 0; k < smaller<Index>(divide_up(n, block), 6); ++k) helpers_.emplace_back(exec, n > block);
}

template <class T>
void BlockInverses<T>::invert(MatrixBlock<T> factors) {
  factors_ = factors;
  Index const n = factors.rows;
  auto const lower = block_of(lower_);
  auto const upper = block_of(upper_);
  for_each_entry("granary::lu::identities", exec_, block, n, MinusIdentities<T>{lower, upper});
  for (auto const& helper : helpers_) helper.follow_main();
  for (Index first = 0; first < n; first += block) {
    Index const count = smaller(block, n - first);
    auto const triangles = factors.part(first, first, count, count);
    Exec const& helper = helpers_[first / block % helpers_.size()].exec();
    solve_lower(helper, triangles, lower.part(0, first, count, count));
    solve_upper(helper, triangles, upper.part(0, first, count, count));
  }
  for (auto const& helper : helpers_) helper.lead_main();
}

template <class T>
void BlockInverses<T>::sweep(MatrixBlock<T> b, MatrixBlock<T> solved, bool is_upper, bool transposed) const {
  auto const subtract = [&](MatrixBlock<T> a, MatrixBlock<T> x, MatrixBlock<T> from) {
    transposed ? subtract_transposed_product(exec_, a, x, from) : subtract_product(exec_, a, x, from);
  };
  Index const n = factors_.rows;
  Index const blocks = divide_up(n, block);
  bool const backwards = is_upper != transposed;
  for (Index turn = 0; turn < blocks; ++turn) {
    Index const first = (backwards ? blocks - 1 - turn : turn) * block;
    Index const count = smaller(block, n - first);
    Index const first_later = backwards ? 0 : first + count;
    Index const later = backwards ? first : n - first_later;
    auto const own = solved.row_range(first, count);
    subtract(block_of(is_upper ? upper_ : lower_).part(0, first, count, count), b.row_range(first, count), own);
    subtract(
        transposed ? factors_.part(first, first_later, count, later) : factors_.part(first_later, first, later, count),
        own, b.row_range(first_later, later));
  }
}

template <class T>
void BlockInverses<T>::solve(MatrixBlock<T> b, MatrixBlock<T> room, bool transposed) const {
  auto const clear = [&](MatrixBlock<T> values) {
    Kokkos::deep_copy(exec_, DeviceSpan<T>(values.data, values.rows * values.columns), T{});
  };
  clear(room);
  sweep(b, room, /*is_upper=*/transposed, transposed);
  clear(b);
  sweep(room, b, /*is_upper=*/!transposed, transposed);
}

template class BlockInverses<float>;
template class BlockInverses<double>;

}  // namespace granary::lu::detail
