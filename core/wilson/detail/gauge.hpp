// The gauge field as it was given, and what is measured on it.
#pragma once

#include "core/wilson/detail/plain.hpp"

namespace granary::wilson {

class Gauge {
 public:
  /// Collective. The links must outlive it.
  Gauge(Domain const& domain, Complex const* links);

  [[nodiscard]] Domain const& domain() const { return domain_; }
  [[nodiscard]] Padded const& links() const { return links_; }
  /// Whether the first two rows of every link give its third, to the rounding of T.
  template <class T>
  [[nodiscard]] bool compressible() const {
    return third_row_error_ <= 32 * std::numeric_limits<T>::epsilon();
  }
  /// Whether unitary links have the determinant 1, to well beyond the rounding of any file.
  [[nodiscard]] bool special() const { return third_row_error_ <= 1e-3; }
  /// Collective.
  [[nodiscard]] Observables observe() const;

 private:
  Domain domain_;
  Padder padder_;
  Padded links_;
  double third_row_error_;
};

}  // namespace granary::wilson
