// Scaling a user's system. The passes over its matrix run on the device, but this header needs no Kokkos.
#pragma once

#include "core/lu/host/system.hpp"

namespace granary::lu::detail {

/// The exponents of two that are taken out of a matrix's rows and columns.
struct Powers {
  std::vector<int> rows, columns;
  /// Column j of the scaled matrix comes from the user's column order[j]. Empty if they are the same.
  std::vector<Index> order = {};

  [[nodiscard]] Index users_column(Index j) const { return order.empty() ? j : order[j]; }
};

/// Powers of two that bring the largest entry of each row, and then of each column, to between 1/2 and 1. They change
/// no digit, and keep the units of an equation from choosing the pivots or from overflowing f32.
class Scaling {
 public:
  /// The rows are scaled as if the exponents `column_units` had been taken out of the columns, if there are any.
  explicit Scaling(System const& system, std::vector<int> const& column_units = {});

  /// Whether the rows, which decide the pivots, are weighted about as in `other`.
  [[nodiscard]] bool resembles(Scaling const& other) const;

  [[nodiscard]] System const& system() const { return system_; }
  [[nodiscard]] Index order() const { return system_.n; }
  [[nodiscard]] Powers const& powers() const { return powers_; }

  void reorder_columns(std::vector<Index> order) { powers_.order = std::move(order); }
  [[nodiscard]] int sign_of_order() const;

  /// Those that the system has now, for the scaled matrix, and each itself scaled to about 1.
  [[nodiscard]] std::vector<double> right_hand_sides() const;
  /// From the unknowns of the scaled system. Nothing if they are beyond the range of f64.
  [[nodiscard]] std::optional<std::vector<double>> users_unknowns(std::span<double const> scaled) const;
  /// What to add to log10 |det| of the scaled matrix.
  [[nodiscard]] double log10_determinant() const;

  /// What the rows and columns of the scaled matrix have been multiplied by.
  [[nodiscard]] std::vector<long double> row_factors() const;
  [[nodiscard]] std::vector<long double> column_factors() const;
  /// The 1-norm before scaling.
  [[nodiscard]] long double users_norm() const { return users_norm_; }
  /// The sum of the sizes in each row after scaling, and the largest of all.
  [[nodiscard]] std::vector<long double> row_norms() const { return {row_norms_.begin(), row_norms_.end()}; }
  [[nodiscard]] double largest_entry() const { return largest_entry_; }

  /// The scaled matrix times v, added up with about twice the digits of f64.
  [[nodiscard]] std::vector<double> exact_product(std::vector<double> const& v) const;

 private:
  [[nodiscard]] std::vector<int> exponents_of_b() const;

  System const& system_;
  Powers powers_;
  std::vector<double> row_norms_;
  long double users_norm_ = 0;
  double largest_entry_ = 0;
};

}  // namespace granary::lu::detail
