#pragma once

#include <granary/minimize.hpp>
#include <optional>

namespace granary::minimize::detail {

struct Point {
  std::vector<double> values;
  Evaluation at;
};

/// The way down from the start.
class Descent {
 public:
  /// `first_damping` is relative to the curvature's diagonal.
  Descent(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
          double first_damping);

  /// Returns why it gave up, or nothing at a stationary point.
  std::string run();

  [[nodiscard]] Point const& point() const { return here_; }
  [[nodiscard]] int evaluations() const { return evaluations_; }
  /// The parameters that are neither fixed nor pressed against a limit.
  [[nodiscard]] std::vector<std::size_t> movable(Point const& point) const;
  /// The rise of the objective that makes one standard deviation.
  [[nodiscard]] double unit() const;

 private:
  struct Step {
    std::vector<double> values;
    double predicted_fall;
    double unlimited_fall;  ///< were there no limits in the way
    bool within_rounding;
  };

  std::optional<Point> evaluate(std::vector<double> values);
  [[nodiscard]] std::optional<Step> step_from(Point const& point, double damping) const;
  [[nodiscard]] double distance_to_minimum(Point const& point) const;
  void move_to(Point next);
  void polish();

  Objective const& objective_;
  std::vector<Parameter> const& parameters_;
  Options const& options_;
  double damping_;
  Point here_;
  std::vector<double> scale_;  ///< the largest curvature seen along each parameter
  bool own_curvature_ = false;
  int evaluations_ = 0;
};

}  // namespace granary::minimize::detail
