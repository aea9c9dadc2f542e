// Many small fits of one formula, a row of data each.
#pragma once

#include "core/fit/host/problem.hpp"

namespace granary::fit {

/// Matrices are row-major, with a row for each fit.
struct RowProblem {
  std::string formula;
  Statistic statistic = Statistic::poisson;
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> sigma;                    ///< or empty
  std::vector<minimize::Parameter> parameters;  ///< in the formula's order
  std::vector<double> starts;
  Variables variables = {};  ///< like x, the same for all rows
  std::vector<Constraint> constraints = {};
  /// If the rows stay on the device; `y` and `sigma` then hold only the first. That is for one rank.
  std::optional<DevicePoints> on_device = std::nullopt;

  [[nodiscard]] Index bins() const { return std::ssize(x); }
  [[nodiscard]] Index fits() const { return (on_device ? on_device->y.size() : std::ssize(y)) / bins(); }
  [[nodiscard]] Index ndf() const { return bins() + binding_count(constraints, parameters) - free_count(parameters); }
  [[nodiscard]] Errors errors() const { return usual_errors(statistic, !sigma.empty()); }
  /// One of the fits, on the host.
  [[nodiscard]] Problem row(Index fit) const;
};

/// These numbers are part of the file format.
enum class RowStatus { converged = 0, no_minimum = 1, undetermined = 2, undefined_at_start = 3, not_fitted = 4 };

struct RowResults {
  std::vector<double> values, errors, statistic;
  std::vector<RowStatus> status;
  Measurement rate;
  std::vector<int> refinements = {};  ///< of each row's integrals
  /// The largest of any row that converged, as in Result.
  double integration_error = 0;
  int stop_signal = 0;  ///< that left rows `not_fitted`

  [[nodiscard]] std::vector<double> status_numbers() const;
};

void require_row_memory(runtime::Context const& context, double fits, double bins);

/// Collective. Each rank fits a share of the rows, and gets the results of all.
RowResults fit_rows(runtime::Context const& context, RowProblem const& problem);

/// For up to 256 converged rows: their statistics on the host, and that no parameter's neighbours have a lower one.
runtime::Check check_rows(RowProblem const& problem, RowResults const& results);

/// Seeded peaks on a flat background, in 64 bins.
struct PeakBenchmark {
  static constexpr Index bins = 64;

  RowProblem problem;
  std::vector<double> truth;

  explicit PeakBenchmark(Index fits);
};

}  // namespace granary::fit
