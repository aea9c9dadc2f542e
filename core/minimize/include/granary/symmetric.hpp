#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace granary::minimize {

/// A symmetric matrix that stores only the entries that were added to. A fit of many data sets has few of them.
class Symmetric {
 public:
  struct Entry {
    std::size_t column;
    double value;
  };

  explicit Symmetric(std::size_t size = 0) : rows_(size) {}

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  /// Adds to (i, j) and, if that is another entry, to (j, i).
  void add(std::size_t i, std::size_t j, double value);
  [[nodiscard]] double operator()(std::size_t i, std::size_t j) const;
  /// In the order of their columns.
  [[nodiscard]] std::span<Entry const> row(std::size_t i) const { return rows_[i]; }

 private:
  std::vector<std::vector<Entry>> rows_;
};

}  // namespace granary::minimize
