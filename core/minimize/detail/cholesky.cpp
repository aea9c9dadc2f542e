#include "core/minimize/detail/cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace granary::minimize::detail {

Cholesky::Cholesky(Symmetric const& matrix, std::vector<std::size_t> subset, std::span<double const> damping,
                   double least_pivot)
    : size_(damping.size()), order_(std::move(subset)), columns_(order_.size()) {
  std::size_t const n = order_.size();
  std::stable_sort(order_.begin(), order_.end(),
                   [&](std::size_t a, std::size_t b) { return matrix.row(a).size() < matrix.row(b).size(); });
  std::vector<std::size_t> row_of(size_, n);
  for (std::size_t i = 0; i < n; ++i) row_of[order_[i]] = i;

  std::vector<std::vector<std::span<Below const>>> reaching(n);  // the earlier columns, from each row downwards
  std::vector<double> work(n);
  std::vector<std::size_t> touched_by(n, n);
  for (std::size_t j = 0; j < n; ++j) {
    auto& column = columns_[j];
    auto const add = [&](std::size_t row, double value) {
      if (row > j && std::exchange(touched_by[row], j) != j) column.push_back({row, 0});
      work[row] += value;
    };
    for (auto const& [other, value] : matrix.row(order_[j]))
      if (row_of[other] >= j && row_of[other] < n) add(row_of[other], value);
    double const entry = work[j] += damping[order_[j]];
    for (auto const earlier : reaching[j])
      for (auto const& [row, value] : earlier) add(row, -value * earlier.front().value);
    if (!(work[j] > least_pivot * std::abs(entry))) {
      dependent_.push_back(order_[j]);
      diagonal_.push_back(HUGE_VAL);  // which makes its part of any solution 0
      for (auto const& below : column) work[below.row] = 0;
      column.clear();
      continue;
    }
    diagonal_.push_back(std::sqrt(work[j]));
    std::sort(column.begin(), column.end(), [](Below const& a, Below const& b) { return a.row < b.row; });
    for (std::size_t k = 0; k < column.size(); ++k) {
      column[k].value = std::exchange(work[column[k].row], 0) / diagonal_[j];
      reaching[column[k].row].push_back(std::span(column).subspan(k));
    }
  }
}

std::vector<double> Cholesky::solve(std::span<double const> right) const {
  std::size_t const n = order_.size();
  std::vector<double> y(n);
  for (std::size_t j = 0; j < n; ++j) {
    y[j] = (y[j] + right[order_[j]]) / diagonal_[j];
    for (auto const& [row, value] : columns_[j]) y[row] -= value * y[j];
  }
  std::vector<double> x(size_);
  for (std::size_t j = n; j-- > 0;) {
    for (auto const& [row, value] : columns_[j]) y[j] -= value * y[row];
    x[order_[j]] = y[j] /= diagonal_[j];
  }
  return x;
}

std::vector<double> Cholesky::inverse() const {
  std::vector<double> result(size_ * size_);
  std::vector<double> unit(size_);
  for (std::size_t const i : order_) {
    unit[i] = 1;
    auto const row = solve(unit);
    unit[i] = 0;
    for (std::size_t j = 0; j <= i; ++j) result[i * size_ + j] = result[j * size_ + i] = row[j];
  }
  return result;
}

}  // namespace granary::minimize::detail
