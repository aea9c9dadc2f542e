#pragma once

#include "core/jacobi/host/accuracy.hpp"

namespace granary::jacobi {

/// A field after some sweeps.
struct State {
  Index iterations = 0;
  double residual = 0;
  Accuracy accuracy = {};
  std::vector<double> u = {};  ///< this rank's block, if wanted
};

struct Settings {
  Index iterations = 0;
  std::optional<double> tolerance;
  runtime::Precision precision = runtime::Precision::f64;
  bool wants_field = false;  ///< copy the field back
  /// If the context has a pacer: told the state after some of the sweeps, once that has been verified.
  std::function<void(State const&)> checkpoint = {};
  bool wants_unfused = true;  ///< of the benchmark problem: also time one sweep per pass
  bool is_resumed = false;    ///< if so, it has been told already whether its sweeps can suffice
};

struct Run : State {
  std::vector<Measurement> rates;
  std::vector<double> history;  ///< if the context has a pacer and the field is wanted: sweeps and residuals in turn
};

/// Throws ResourceError if this rank's part of a run does not fit. `host_fields` counts the blocks kept on the host.
void require_memory(runtime::Context const& context, Domain const& domain, runtime::Precision precision,
                    bool has_source, int host_fields);

/// Collective. Without an input, runs the benchmark problem.
Run relax(runtime::Context const& context, Domain const& domain, std::optional<Input> const& input,
          Settings const& settings);

}  // namespace granary::jacobi
