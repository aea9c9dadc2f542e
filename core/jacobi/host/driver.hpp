#pragma once

#include "core/jacobi/host/domain.hpp"
#include "core/runtime/host/context.hpp"

namespace granary::jacobi {

struct Settings {
  Index iterations = 0;
  std::optional<double> tolerance;
  runtime::Precision precision = runtime::Precision::f64;
  bool wants_field = false;  ///< copy the final field back
  /// If the context has a pacer: told this rank's block after some of the sweeps, once that has been verified.
  std::function<void(std::vector<double> const& u, Index sweeps)> checkpoint = {};
  bool wants_unfused = true;  ///< of the benchmark problem: also time one sweep per pass
};

/// This rank's block, with x fastest.
struct Input {
  std::vector<double> u;
  std::optional<std::vector<double>> f;
};

struct Run {
  std::vector<Measurement> rates;
  Index iterations = 0;
  double residual = 0;
  std::vector<double> u;        ///< this rank's block, if wanted
  std::vector<double> history;  ///< if the context has a pacer: sweeps and residuals in turn
};

/// Throws ResourceError if this rank's part of a run does not fit. `host_fields` counts the blocks kept on the host.
void require_memory(runtime::Context const& context, Domain const& domain, runtime::Precision precision,
                    bool has_source, int host_fields);

/// Collective. Without an input, runs the benchmark problem.
Run relax(runtime::Context const& context, Domain const& domain, std::optional<Input> const& input,
          Settings const& settings);

}  // namespace granary::jacobi
