#pragma once

#include <granary/symmetric.hpp>

namespace granary::minimize::detail {

/// The factor of a symmetric matrix's rows and columns `subset`, with `damping` added to the diagonal. Vectors and
/// matrices keep their full size; what lies outside the subset comes back as 0.
///
/// The parameters with the fewest neighbours go first. A fit of many data sets, which share few parameters, then has a
/// factor about as sparse as its matrix.
class Cholesky {
 public:
  /// A parameter is left out if its pivot is no more than `least_pivot` of its diagonal entry. At the default, a pivot
  /// has about two digits left.
  Cholesky(Symmetric const& matrix, std::vector<std::size_t> subset, std::span<double const> damping,
           double least_pivot = 2e-14);

  /// The parameters that were left out; none if the matrix is positive.
  [[nodiscard]] std::vector<std::size_t> const& dependent() const { return dependent_; }
  [[nodiscard]] std::vector<double> solve(std::span<double const> right) const;
  /// Dense and row-major.
  [[nodiscard]] std::vector<double> inverse() const;

 private:
  struct Below {
    std::size_t row;
    double value;
  };

  std::size_t size_;
  std::vector<std::size_t> order_;  ///< the parameter of each row of the factor
  std::vector<double> diagonal_;
  std::vector<std::vector<Below>> columns_;
  std::vector<std::size_t> dependent_;
};

}  // namespace granary::minimize::detail
