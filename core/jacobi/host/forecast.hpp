#pragma once

#include "core/runtime/host/context.hpp"

namespace granary::jacobi {

/// Tells the user how a run is going, and how many of its sweeps are still to come.
class Forecast {
 public:
  Forecast(runtime::Context const& context, Index allowed, std::optional<double> tolerance)
      : context_(context), allowed_(allowed), tolerance_(tolerance) {}

  /// The tolerance needs at least so many sweeps.
  void needs(double sweeps) { needed_ = sweeps; }
  void warn_if_too_few_are_allowed() const;
  void note_residual(Index sweeps, double residual);
  /// Cheap enough for every pass.
  void report(Index sweeps);

 private:
  runtime::Context const& context_;
  Index allowed_;
  std::optional<double> tolerance_;
  double needed_ = 1;
  double residual_ = 0;
  Index residual_at_ = 0;
  std::optional<runtime::Stopwatch> since_report_;
};

}  // namespace granary::jacobi
