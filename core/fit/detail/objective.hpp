#pragma once

#include <granary/fit.hpp>

#include "core/fit/detail/data_pass.hpp"
#include "core/fit/detail/kubo_toyabe/tables.hpp"
#include "core/fit/host/parameter_map.hpp"
#include "core/runtime/host/ranks.hpp"

namespace granary::fit::detail {

/// A fit's statistic as the minimiser sees it. The kernel differentiates by a formula's names only, so a data set pays
/// for the parameters that it uses, and the host adds each set's sums into their places.
class Objective {
 public:
  /// Takes this rank's bins from `sets`, and all else about them from the map. Passes are collective.
  Objective(Exec const& exec, ParameterMap map, std::vector<Data> const& sets, LaunchShape shape,
            runtime::Ranks const& ranks = runtime::Ranks());

  /// The kernels' work alone.
  void pass(std::span<double const> values);
  minimize::Evaluation evaluate(std::span<double const> values);
  /// A minimize::Hessian. It moves one name in all sets at once, so its cost does not grow with their number.
  minimize::Symmetric hessian(std::span<double const> values, std::span<double const> below,
                              std::span<double const> above);
  /// For the minimiser; they refer to this object. Throws InputError if the points are too few.
  minimize::Options options(Errors errors, Index points, Index free);

  [[nodiscard]] int refinement() const { return map_.refinement(); }
  /// Takes finer rules for the integrals until still finer ones change nothing at these values, or there are none.
  /// Returns by how many standard deviations those would move the result.
  double refine(std::span<double const> values, minimize::Options const& options);
  /// Minimises `evaluate`, which calls this object's, with rules that are fine enough at the start and at the minimum.
  Result find_minimum(minimize::Objective const& evaluate, std::vector<minimize::Parameter> parameters,
                      minimize::Options const& options);

  /// Of this rank's pass: two for each instruction, with a function counted as one, and two for each sum.
  [[nodiscard]] double flops() const { return flops_; }

 private:
  /// The kernel of a part of the map.
  struct Compiled {
    Program program;
    DataPass pass;
    std::vector<TableSource> sources;  ///< of each set
    std::vector<double> factors;       ///< of each set's derivatives, in the latest pass
  };

  [[nodiscard]] int affordable_refinement() const;
  void compile(int refinement);
  /// Runs a pass with each set's values from values_in(part, set).
  template <class Values>
  void pass_with(Values const& values_in, Wanted wanted);
  /// Calls visit(program, set, sums, factors) for each set.
  template <class Visit>
  void for_sets(Visit const& visit) const;

  Exec exec_;
  runtime::Ranks ranks_;
  ParameterMap map_;
  std::vector<Data> sets_;
  LaunchShape shape_;
  std::vector<Compiled> compiled_;
  Tables tables_;
  double flops_ = 0;
};

}  // namespace granary::fit::detail
