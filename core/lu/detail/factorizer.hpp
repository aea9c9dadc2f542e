#pragma once

#include <granary/lu.hpp>

#include "core/lu/detail/strip.hpp"
#include "core/runtime/device/launch.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::lu::detail {

/// Row numbers share a word with the pivot's size; a matrix of this order would take 280 TB.
inline constexpr Index largest_order = (Index{1} << 23) - 1;

/// Of a matrix with these extents. Throws InputError unless it is square.
Index order_of(std::size_t rows, std::size_t columns);
/// Throws InputError unless a right-hand side with so many rows suits a matrix of this order.
void require_rows(std::size_t rows, Index order);

struct LaunchShape {
  int doublings = 0;  ///< of the panel width that the order suggests

  [[nodiscard]] std::string name() const { return doublings == 0 ? "normal" : doublings > 0 ? "wide" : "narrow"; }
  [[nodiscard]] Index panel_width(Index n) const;
};

/// The default first.
inline std::vector<LaunchShape> shapes() {
  return {{0}, {1}, {-1}};
}

/// Right-looking LU by panels, each panel halved recursively down to strips. Holds the work space, so that a
/// factorization allocates nothing; nor does it wait for the device.
template <class T>
class Factorizer {
 public:
  Factorizer(Exec const& exec, Index n, runtime::TensorCores const* tensor_cores = nullptr);

  /// `a` may be smaller than n. `rows` gets the permutation.
  void factor(MatrixBlock<T> a, int* rows, LaunchShape shape, runtime::Progress const& progress = {});

 private:
  void factor_columns(MatrixBlock<T> panel, Index first, Index count);
  /// With `count` columns of `a` factored, from `first` on: solves for the rows of U beside them, up to column `end`,
  /// and subtracts their product from the rest.
  void update(MatrixBlock<T> a, Index first, Index count, Index end);

  Exec exec_;
  runtime::TensorCores const* tensor_cores_;
  Strips<T> strips_;
  Vector<int> strip_origin_, panel_origin_;
};

/// Columns start on cache lines, and never a large power of two apart, where they would evict each other.
template <class T>
Matrix<T> allocate_square(Index n) {
  Index const rows = runtime::round_up(n, 32);
  auto const padded = runtime::allocate<Matrix<T>>("granary::lu::a", rows % 512 == 0 ? rows + 32 : rows, n);
  return Kokkos::subview(padded, Kokkos::pair<Index, Index>(0, n), Kokkos::ALL);
}

}  // namespace granary::lu::detail
