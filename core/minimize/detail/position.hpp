// Where a minimisation stands, and what is known of the objective there.
#pragma once

#include <granary/minimize.hpp>
#include <optional>

namespace granary::minimize::detail {

// Estimated distances to the minimum, as the fall that remains in units of one standard deviation's rise.
inline constexpr double acceptable = 1e-4;
inline constexpr double near = 1e-6;
inline constexpr double exact = 1e-14;

struct Point {
  std::vector<double> values;
  Evaluation at;
  /// Parameters whose slope is not finite, as that of sqrt(a) at 0. Their gradient and curvature count as 0.
  std::vector<std::size_t> singular = {};
};

class Position {
 public:
  /// At the parameters' values. Throws InputError if the objective is not finite there.
  Position(Objective const& objective, std::vector<Parameter> parameters, Options const& options);

  /// Nothing where the objective is undefined.
  std::optional<Point> evaluate(std::vector<double> values);
  /// At `length` times `direction` from here, but within the limits.
  std::optional<Point> along(std::span<double const> direction, double length);
  /// Here, but for one parameter.
  std::optional<Point> with(std::size_t parameter, double value);
  void move_to(Point next);
  void set_lower_limit(std::size_t parameter, double limit) { parameters_[parameter].lower = limit; }
  /// Keeps a free parameter where it is, although its slope is still computed.
  void hold(std::size_t parameter) { held_[parameter] = true; }
  void release(std::size_t parameter) { held_[parameter] = false; }
  /// Fixed or held.
  [[nodiscard]] bool stays(std::size_t parameter) const { return parameters_[parameter].fixed || held_[parameter]; }

  [[nodiscard]] Point const& here() const { return here_; }
  /// Their values are those of the start.
  [[nodiscard]] std::vector<Parameter> const& parameters() const { return parameters_; }
  [[nodiscard]] int evaluations() const { return evaluations_; }
  [[nodiscard]] bool is_exhausted() const { return evaluations_ >= options_.max_evaluations; }
  /// Whether the curvature is built up from gradients, since the objective gives none.
  [[nodiscard]] bool guesses_curvature() const { return guesses_curvature_; }

  /// Tells the caller's `progress` of the fall that remains.
  void report(double fall) const;
  /// The parameters that are neither fixed, held nor pressed against a limit.
  [[nodiscard]] std::vector<std::size_t> movable(Point const& point) const;
  /// Whether a parameter is on a limit there, but not here.
  [[nodiscard]] bool meets_new_limit(Point const& point) const;
  /// The rise of the objective that makes one standard deviation.
  [[nodiscard]] double unit() const;
  /// About the most that rounding changes the objective by.
  [[nodiscard]] double noise() const;
  /// Whether a step from here changes only the last few digits.
  [[nodiscard]] bool is_negligible(std::span<double const> step) const;
  /// The magnitude of a parameter, from its value and its start.
  [[nodiscard]] double size(std::size_t parameter) const;
  /// The error of a parameter with the others held, given the second derivative along it.
  [[nodiscard]] double reach(std::size_t parameter, double curvature) const;
  /// Over the movable parameters, from differences of the exact gradient.
  [[nodiscard]] Symmetric hessian() const;

 private:
  /// The sum of each parameter's square, weighted by its curvature.
  [[nodiscard]] double weighted_square(std::span<double const> values) const;

  Objective const& objective_;
  std::vector<Parameter> parameters_;
  Options const& options_;
  std::vector<bool> held_;
  Point here_;
  bool guesses_curvature_ = false;
  int evaluations_ = 0;
  int moves_ = 0;
};

}  // namespace granary::minimize::detail
