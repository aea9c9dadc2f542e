#include "core/amplitude/detail/dense.hpp"

namespace granary::amplitude::detail {

bool Dense::is_positive(double least_part) const {
  Dense rest = *this;
  for (std::size_t k = 0; k < size_; ++k) {
    double const pivot = rest(k, k);
    if (!(pivot > 0 && pivot > least_part * (*this)(k, k))) return false;
    for (std::size_t i = k + 1; i < size_; ++i) {
      double const factor = rest(k, i) / pivot;
      for (std::size_t j = i; j < size_; ++j) rest(i, j) -= factor * rest(k, j);
    }
  }
  return true;
}

minimize::Symmetric Dense::sparse() const {
  minimize::Symmetric matrix(size_);
  for (std::size_t i = 0; i < size_; ++i)
    for (std::size_t j = 0; j <= i; ++j)
      if ((*this)(i, j) != 0) matrix.add(i, j, (*this)(i, j));
  return matrix;
}

}  // namespace granary::amplitude::detail
