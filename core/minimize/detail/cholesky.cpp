#include "core/minimize/detail/cholesky.hpp"

#include <cmath>
#include <numeric>

namespace granary::minimize::detail {

Cholesky::Cholesky(std::span<double const> matrix, std::vector<std::size_t> subset, std::span<double const> damping)
    : size_(damping.size()), subset_(std::move(subset)), lower_(subset_.size() * subset_.size()) {
  // A pivot that has lost this much of its diagonal entry has about two digits left.
  constexpr double least_pivot = 2e-14;
  std::size_t const n = subset_.size();
  for (std::size_t i = 0; i < n; ++i) {
    double* const row = &lower_[i * n];
    for (std::size_t j = 0; j <= i; ++j) {
      double const entry = matrix[subset_[i] * size_ + subset_[j]] + (i == j ? damping[subset_[i]] : 0);
      double const rest = entry - std::transform_reduce(row, row + j, &lower_[j * n], 0.0);
      if (i == j && !(rest > least_pivot * std::abs(entry))) {
        dependent_ = subset_[i];
        return;
      }
      row[j] = i == j ? std::sqrt(rest) : rest / lower_[j * n + j];
    }
  }
}

std::vector<double> Cholesky::solve(std::span<double const> right) const {
  std::size_t const n = subset_.size();
  std::vector<double> y(n);
  for (std::size_t i = 0; i < n; ++i)
    y[i] = (right[subset_[i]] - std::transform_reduce(y.data(), &y[i], &lower_[i * n], 0.0)) / lower_[i * n + i];
  std::vector<double> x(size_);
  for (std::size_t i = n; i-- > 0;) {
    double const value = x[subset_[i]] = y[i] / lower_[i * n + i];
    for (std::size_t j = 0; j < i; ++j) y[j] -= lower_[i * n + j] * value;
  }
  return x;
}

std::vector<double> Cholesky::inverse() const {
  std::vector<double> result(size_ * size_);
  std::vector<double> unit(size_);
  for (std::size_t const i : subset_) {
    unit[i] = 1;
    auto const row = solve(unit);
    unit[i] = 0;
    for (std::size_t j = 0; j <= i; ++j) result[i * size_ + j] = result[j * size_ + i] = row[j];
  }
  return result;
}

}  // namespace granary::minimize::detail
