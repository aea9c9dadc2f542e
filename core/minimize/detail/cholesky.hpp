#pragma once

#include <optional>
#include <span>
#include <vector>

namespace granary::minimize::detail {

/// The factor of a symmetric matrix's rows and columns `subset`, with `damping` added to the diagonal. Vectors and
/// matrices keep their full size; what lies outside the subset comes back as 0.
class Cholesky {
 public:
  Cholesky(std::span<double const> matrix, std::vector<std::size_t> subset, std::span<double const> damping);

  /// The first parameter that is, to rounding, a combination of those before it; nothing if the matrix is positive.
  [[nodiscard]] std::optional<std::size_t> dependent() const { return dependent_; }
  [[nodiscard]] std::vector<double> solve(std::span<double const> right) const;
  [[nodiscard]] std::vector<double> inverse() const;

 private:
  std::size_t size_;
  std::vector<std::size_t> subset_;
  std::vector<double> lower_;
  std::optional<std::size_t> dependent_;
};

}  // namespace granary::minimize::detail
