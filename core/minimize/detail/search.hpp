#pragma once

#include "core/minimize/detail/descent.hpp"
#include "core/minimize/detail/inverse.hpp"

namespace granary::minimize::detail {

/// One attempt at a minimum. It descends, examines the point that it has reached, and goes on if that is none.
class Search {
 public:
  Search(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
         double first_damping = 1e-3);

  Result run();
  /// Without a step.
  Result errors_at_start();
  /// Those that have gone below 0 and on to where the objective is about to be undefined.
  std::vector<std::size_t> negative_parameters_at_edge();
  [[nodiscard]] double unit() const { return position_.unit(); }

 private:
  /// Nothing if it has moved on.
  std::optional<Result> examine(Descent::End end);
  [[nodiscard]] bool may_be_held_by_symmetry() const;
  std::vector<std::size_t> idle_parameters();
  std::vector<Idle> with_causes(std::vector<std::size_t> const& idle);
  std::optional<Result> conclude(Inverse const& inverse, bool was_easy);
  std::optional<Result> conclude_without(std::vector<std::size_t> const& idle, Symmetric const& hessian);
  [[nodiscard]] double distance(Inverse const& inverse, Point const& point) const;
  [[nodiscard]] bool is_stationary(Inverse const& inverse) const;
  bool step_by(Inverse const& inverse);
  void polish_by(Inverse const& inverse);
  bool move_onto_limit(Symmetric const& hessian);
  std::optional<Result> confirmed(Result result);

  [[nodiscard]] Result result_of(Inverse const& inverse) const;
  [[nodiscard]] Result failure(std::string why) const;
  [[nodiscard]] Result undetermined(std::size_t parameter, std::string const& why) const;
  Result no_minimum(std::string const& what);

  std::vector<Parameter> const& parameters_;
  Options const& options_;
  Position position_;
  Point const& here_;
  Descent descent_;
  bool trusts_valleys_ = true;  ///< until one turns out to be no parabola
  bool was_misled_ = false;     ///< whether a descent has ended where there was no minimum
};

}  // namespace granary::minimize::detail
