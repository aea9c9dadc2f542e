#pragma once

#include <granary/fit.hpp>

#include "core/fit/detail/parameter_map.hpp"
#include "core/fit/detail/pass.hpp"

namespace granary::fit::detail {

/// A fit's statistic as the minimiser sees it. The kernel differentiates by the formula's names only, so a data set
/// pays for the parameters that it uses, and the host adds each set's sums into their places.
class Objective {
 public:
  Objective(Exec const& exec, Formula const& formula, std::vector<Data> const& sets,
            std::vector<minimize::Parameter> parameters, Statistic statistic, Shape shape);

  minimize::Evaluation evaluate(std::span<double const> values);
  /// A minimize::Hessian. It moves one name in all sets at once, so its cost does not grow with their number.
  std::vector<double> hessian(std::span<double const> values, std::span<double const> below,
                              std::span<double const> above);
  /// `each_pass` is called before every evaluation.
  Result minimize(std::function<void()> const& each_pass = [] {});

  [[nodiscard]] Program const& program() const { return program_; }

 private:
  /// Runs a pass with each set's values from values_in(set), and sets `factors_`.
  template <class Values>
  std::span<double const> sums_with(Values const& values_in);

  std::vector<minimize::Parameter> parameters_;
  std::size_t set_count_;
  Index bins_ = 0;
  Statistic statistic_;
  bool weighted_ = false;
  ParameterMap map_;
  Program program_;
  Pass pass_;
  std::vector<double> factors_;
};

}  // namespace granary::fit::detail
