#pragma once

#include "core/minimize/detail/position.hpp"

namespace granary::minimize::detail {

/// Levenberg-Marquardt steps within the limits.
class Descent {
 public:
  enum class End {
    arrived,     ///< within a thousandth of an error of a stationary point, as far as the curvature can tell
    stalled,     ///< no step gains much
    degenerate,  ///< the rest of the way is along a direction whose curvature is lost in rounding
    exhausted,
  };

  /// `first_damping` is relative to the curvature's diagonal.
  explicit Descent(Position& position, double first_damping = 1e-3);

  /// It ends as `degenerate` only if it may.
  End run(bool may_end_degenerate = false);
  /// Takes the last steps, from near a minimum. Returns whether they got all the way.
  bool polish();

  /// Whether the curvature proved a poor guide at some time.
  [[nodiscard]] bool needed_hessian() const { return needed_hessian_; }
  /// Whether it has time and again taken many steps for next to no gain, as on the way to infinity.
  [[nodiscard]] bool is_crawling() const { return crawls_ >= 3; }
  /// Whether the objective falls along a parameter, but is undefined a little further on.
  [[nodiscard]] bool is_at_edge(std::size_t parameter);
  /// One such parameter.
  [[nodiscard]] std::optional<std::size_t> parameter_at_edge();
  /// The parameter that the next step would change most, for its size.
  [[nodiscard]] std::size_t most_restless() const;

 private:
  struct Step {
    std::vector<double> values;
    double predicted_fall = 0;
    double unlimited_fall = 0;  ///< were there no limits in the way
    bool is_negligible = false;
  };
  /// Whether 0 serves as a lower limit that the parameter was not given.
  enum class ZeroLimit { untried, adopted, dropped };

  [[nodiscard]] std::optional<Step> step_from(Point const& point, double damping) const;
  [[nodiscard]] bool within(double distance) const;
  [[nodiscard]] bool is_degenerate() const;
  /// How far downhill along a parameter an edge may lie, for the point here to count as on it.
  [[nodiscard]] double edge_distance(std::size_t parameter) const;
  void move_to(Point next);
  End descend(bool by_hessian, bool may_end_degenerate);
  std::optional<Point> back_into_valley(Point const& overshot, double damping);
  bool find_zero_limit(Step const& refused, bool was_defined);
  bool adopt_zero_limit(std::size_t i, bool may_be_edge);
  bool reach_zero_limit();
  bool drop_zero_limit();

  Position& position_;
  Point const& here_;
  std::vector<Parameter> const given_;
  double first_damping_;
  Symmetric hessian_;          ///< here, while it guides the steps in place of the curvature
  std::vector<double> scale_;  ///< the largest curvature seen lately along each parameter
  std::vector<ZeroLimit> zero_limits_;
  bool needed_hessian_ = false;
  int crawls_ = 0;
};

}  // namespace granary::minimize::detail
