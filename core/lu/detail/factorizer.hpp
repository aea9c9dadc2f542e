#pragma once

#include <granary/lu.hpp>

#include "core/lu/detail/strip.hpp"
#include "core/runtime/detail/context.hpp"

namespace granary::lu::detail {

/// Row numbers share a word with the pivot's size; a matrix of this order would take 280 TB.
inline constexpr Index largest_order = (Index{1} << 23) - 1;

struct Shape {
  int doublings = 0;  ///< of the panel width that the order suggests

  [[nodiscard]] std::string name() const { return doublings == 0 ? "normal" : doublings > 0 ? "wide" : "narrow"; }
  [[nodiscard]] Index panel_width(Index n) const;
};

/// The default first.
inline std::vector<Shape> shapes() {
  return {{0}, {1}, {-1}};
}

/// Right-looking LU by panels, each panel halved recursively down to strips. Holds the work space, so that a
/// factorization allocates nothing; nor does it wait for the device.
template <class T>
class Factorizer {
 public:
  Factorizer(Exec const& exec, Index n);

  /// `a` may be smaller than n. `rows` gets the permutation.
  void factor(Block<T> a, int* rows, Shape shape, runtime::Progress const& progress = {});

 private:
  void factor_columns(Block<T> panel, Index first, Index count);

  Exec exec_;
  Strips<T> strips_;
  Vector<int> strip_origin_, panel_origin_;
};

/// x = A^-1 b
template <class T>
void solve_into(Exec const& exec, Block<T> lu, int const* rows, Block<T const> b, Block<T> x);

}  // namespace granary::lu::detail
