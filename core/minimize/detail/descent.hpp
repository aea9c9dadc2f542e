#pragma once

#include <granary/minimize.hpp>
#include <optional>

namespace granary::minimize::detail {

struct Point {
  std::vector<double> values;
  Evaluation at;
  Symmetric hessian = Symmetric();  ///< where the curvature has proved too poor a guide

  [[nodiscard]] Symmetric const& guide() const { return hessian.size() > 0 ? hessian : at.curvature; }
};

/// The way down from the start.
class Descent {
 public:
  /// `first_damping` is relative to the curvature's diagonal.
  Descent(Objective const& objective, std::vector<Parameter> const& parameters, Options const& options,
          double first_damping = 1e-3);

  /// Returns why it gave up, or nothing at a stationary point. Unless `polished`, it stops within a thousandth of an
  /// error of that point.
  std::string run(bool polished = true);

  [[nodiscard]] Point const& point() const { return here_; }
  [[nodiscard]] int evaluations() const { return evaluations_; }
  /// The parameters that are neither fixed nor pressed against a limit.
  [[nodiscard]] std::vector<std::size_t> movable(Point const& point) const;
  /// The rise of the objective that makes one standard deviation.
  [[nodiscard]] double unit() const;
  /// About a parameter's error with the others held, also where its curvature vanishes.
  [[nodiscard]] double reach(std::size_t parameter) const;
  /// Here, from differences of the exact gradient over a thousandth of each parameter's reach.
  [[nodiscard]] Symmetric hessian() const;

 private:
  struct Step {
    std::vector<double> values;
    double predicted_fall;
    double unlimited_fall;  ///< were there no limits in the way
    bool within_rounding;
  };
  enum class End { arrived, stalled, exhausted };

  std::optional<Point> evaluate(std::vector<double> values);
  [[nodiscard]] std::optional<Step> step_from(Point const& point, double damping) const;
  [[nodiscard]] bool within(double distance) const;
  void move_to(Point next);
  End descend(bool by_hessian);
  bool leave_blind_spot();
  void polish();

  Objective const& objective_;
  std::vector<Parameter> const& parameters_;
  Options const& options_;
  double first_damping_;
  Point here_;
  std::vector<double> scale_;  ///< the largest curvature seen lately along each parameter
  std::vector<double> peak_;   ///< and ever
  std::vector<bool> nudged_;
  bool own_curvature_ = false;
  int evaluations_ = 0;
};

}  // namespace granary::minimize::detail
