// Tells from the course of a residual whether a solve is still getting anywhere, and how far it has to go.
#pragma once

#include <granary/wilson_settings.hpp>

namespace granary::wilson {

/// Follows one right-hand side. Residuals are in units of the first.
class Convergence {
 public:
  Convergence() = default;
  Convergence(Inverter const& inverter, double target, Index max_iterations)
      : is_cg_(inverter.method == Method::cg),
        mixed_(inverter.mixed),
        target_(target),
        max_iterations_(max_iterations) {}

  /// Takes the residual after one more iteration. Returns why to give up, if it is time to.
  std::optional<Ending> note(double residual);
  /// For when the residuals so far were too low, as rounding makes them: none was really below `least`.
  void correct(double least);
  /// At the pace of the latest half of the iterations or more.
  [[nodiscard]] double iterations_left() const;

 private:
  /// The least residual up to an iteration.
  struct Mark {
    Index iteration = 0;
    double best = 1;
  };

  /// Beyond the critical mass, BiCGStab's residual may climb for thousands of iterations, come down and converge.
  void follow_hump(double residual);
  [[nodiscard]] bool stuck() const;

  bool is_cg_ = false;
  bool mixed_ = false;
  double target_ = 0;
  Index max_iterations_ = 0;
  Mark now_;
  Mark gain_;           ///< when the residual last fell by enough to count
  Mark descent_;        ///< the same, but a fall from a hump counts too
  Mark older_, newer_;  ///< at the latest two powers of two
  double least_in_window_ = 1;
};

}  // namespace granary::wilson
