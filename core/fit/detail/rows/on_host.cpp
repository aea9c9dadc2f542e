#include "core/fit/detail/rows/on_host.hpp"

namespace granary::fit::detail {

minimize::Result fit_on_host(Problem const& row, RowStatistic statistic) {
  auto const& points = row.sets.front();
  statistic.y = points.y.data();
  statistic.sigma = points.sigma.empty() ? nullptr : points.sigma.data();
  std::vector<double> memory(Index{statistic.slot_count} * ThreadSlots::size);
  ThreadSlots const slots{memory.data()};
  auto const& parameters = row.parameters;
  std::size_t const size = parameters.size();
  for (std::size_t p = 0; p < size; ++p) RowStatistic::set_parameter(slots, static_cast<int>(p), parameters[p].value);
  auto const objective = [&](std::span<double const> values) {
    RowPoint point{};
    for (int i = 0; i < statistic.n; ++i) point.values[i] = values[statistic.free[i].number];
    statistic.evaluate(slots, 0, point);
    minimize::Evaluation result{point.statistic, std::vector<double>(size), minimize::Symmetric(size)};
    for (int i = 0; i < statistic.n; ++i) {
      result.gradient[statistic.free[i].number] = point.gradient[i];
      for (int j = 0; j <= i; ++j)
        result.curvature.add(statistic.free[i].number, statistic.free[j].number, point.curvature(i, j));
    }
    return result;
  };
  minimize::Options options;
  options.max_evaluations = 1000;
  options.errors_from_curvature = row.errors() != Errors::hessian;
  options.degrees_of_freedom = row.errors() == Errors::scaled_curvature ? static_cast<double>(row.ndf()) : 0;
  if (statistic.is_poisson) options.evaluations_near_limits = passes_near_limits(statistic.bins, statistic.n);
  return minimize::minimize(objective, parameters, options);
}

}  // namespace granary::fit::detail
