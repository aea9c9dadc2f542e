// The terms of -2 ln L that need no events: Gaussian priors and formulas.
#pragma once

#include "core/amplitude/detail/dense.hpp"
#include "core/amplitude/detail/formula.hpp"

namespace granary::amplitude::detail {

class Penalties {
 public:
  /// Throws InputError. The model must outlive it.
  explicit Penalties(Model const& model);

  /// Adds to the value and the gradient, and a positive stand-in for its Hessian to the curvature. Adds the Hessian
  /// itself too, if there is one to add to.
  void add(std::span<double const> values, minimize::Evaluation& at, Dense* hessian = nullptr) const;

 private:
  struct Term {
    std::vector<Value> parameters;
    Graph graph;
    int value;
    std::vector<int> slopes, bends;  ///< nodes; the second row-major
  };

  Model const& model_;
  std::vector<Term> terms_;
};

}  // namespace granary::amplitude::detail
