#pragma once

#include <granary/symmetric.hpp>
#include <span>
#include <vector>

namespace granary::amplitude::detail {

/// A small symmetric matrix, with both of its halves.
class Dense {
 public:
  explicit Dense(std::size_t size = 0) : size_(size), entries_(size * size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  double& operator()(std::size_t i, std::size_t j) { return entries_[i * size_ + j]; }
  double operator()(std::size_t i, std::size_t j) const { return entries_[i * size_ + j]; }
  std::span<double> entries() { return entries_; }

  /// Whether each pivot of Cholesky's factorisation keeps more than this part of its diagonal entry.
  [[nodiscard]] bool is_positive(double least_part) const;
  [[nodiscard]] minimize::Symmetric sparse() const;

 private:
  std::size_t size_;
  std::vector<double> entries_;
};

}  // namespace granary::amplitude::detail
