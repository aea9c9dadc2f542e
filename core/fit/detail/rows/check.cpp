#include <algorithm>
#include <cmath>

#include "core/fit/host/rows.hpp"

namespace granary::fit {

Problem RowProblem::row(Index fit) const {
  using runtime::SharedArray;
  auto const part = [&](SharedArray const& all) { return all.fetch(fit * bins(), all.empty() ? 0 : bins()); };
  DataSet set{x,
              part(on_device ? on_device->y : SharedArray::lent(y)),
              part(on_device ? on_device->sigma : SharedArray::lent(sigma)),
              {}};
  Problem problem{formula, {std::move(set)}, parameters, statistic, 0, constraints};
  problem.sets.front().variables = variables;
  for (std::size_t i = 0; i < parameters.size(); ++i) problem.parameters[i].value = starts[fit * parameters.size() + i];
  return problem;
}

std::vector<double> RowResults::status_numbers() const {
  std::vector<double> numbers(status.size());
  std::transform(status.begin(), status.end(), numbers.begin(), [](auto each) { return static_cast<int>(each); });
  return numbers;
}

void require_row_memory(runtime::Context const& context, double fits, double bins) {
  // Counts and sigma, and starts, values and errors for up to 16 parameters.
  double const bytes = fits * (2 * bins + 50) * sizeof(double);
  context.budget.require(runtime::number_text(fits) + " fits of " + runtime::number_text(bins) + " points",
                         {.device = bytes / context.ranks.size(), .host = bytes});
}

runtime::Check check_rows(RowProblem const& problem, RowResults const& results) {
  std::size_t const n = problem.parameters.size();
  std::vector<Index> converged;
  for (Index fit = 0; fit < problem.fits(); ++fit)
    if (results.status[fit] == RowStatus::converged) converged.push_back(fit);
  Index const samples = std::min<Index>(256, std::ssize(converged));
  runtime::Check worst;
  for (Index sample = 0; sample < samples; ++sample) {
    Index const fit = converged[sample * (std::ssize(converged) - 1) / std::max<Index>(samples - 1, 1)];
    Problem row = problem.row(fit);
    if (!results.refinements.empty()) row.refinement = results.refinements[fit];
    std::vector values(&results.values[fit * n], &results.values[fit * n] + n);
    auto const best = check_statistic(row, values, results.statistic[fit]);
    worst = runtime::worse(worst, best.check);
    double const unit =
        problem.errors() == Errors::scaled_curvature ? best.statistic / static_cast<double>(problem.ndf()) : 1;
    double const allowed = 1e-3 * unit + 2 * best.rounding;
    for (std::size_t i = 0; i < n; ++i)
      for (double const side : {-0.05, 0.05}) {
        auto const& parameter = problem.parameters[i];
        auto moved = values;
        moved[i] = std::clamp(values[i] + side * results.errors[fit * n + i], parameter.lower, parameter.upper);
        double const fall = best.statistic - host_statistic(row, moved);
        if (fall > allowed) worst = runtime::worse(worst, {fall, allowed});
      }
  }
  return worst;
}

}  // namespace granary::fit
