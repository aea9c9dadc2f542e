// A fit on the host, and the checks on it that share no code with the kernel.
#pragma once

#include <granary/minimize.hpp>
#include <granary/statistic.hpp>

#include "core/fit/detail/parameter_map.hpp"
#include "core/runtime/detail/context.hpp"

namespace granary::fit {

struct DataSet {
  std::vector<double> x, y;
  std::vector<double> sigma;  ///< or empty
  detail::Renames parameters;
};

struct Problem {
  std::string formula;
  std::vector<DataSet> sets;
  std::vector<minimize::Parameter> parameters;
  Statistic statistic = Statistic::chi2;

  [[nodiscard]] Index bins() const;
};

/// The model at every point of a set.
std::vector<double> model_curve(Problem const& problem, std::size_t set, std::span<double const> values);

/// Throws InputError, naming the point, if the statistic is undefined at the starting values.
void require_defined(Problem const& problem);

/// Compares a statistic with the one that the formula gives on the host, term by term as it was written.
runtime::Check check_statistic(Problem const& problem, std::span<double const> values, double statistic);

}  // namespace granary::fit
