// Fits a formula to one or more data sets, with exact derivatives. docs/fit.md describes the formulas.
#pragma once

#include <granary/constraint.hpp>
#include <granary/minimize.hpp>
#include <granary/statistic.hpp>
#include <granary/views.hpp>
#include <map>
#include <string>
#include <vector>

namespace granary::fit {

struct Data {
  Vector<double const> x;
  Vector<double const> y;
  /// For chi2; if no set has any, errors are scaled by statistic / ndf.
  Vector<double const> sigma = {};
  /// The parameter that a name in the formula stands for in this set, where it is not the one of the same name.
  std::map<std::string, std::string> parameters = {};
  /// The names in the formula that stand for a number in this set.
  std::map<std::string, double> constants = {};
  /// The names in the formula that have a value at each point, as x has. All sets must have the same ones.
  std::map<std::string, Vector<double const>> variables = {};
};

struct Result : minimize::Result {
  Index ndf = 0;
  /// How far the rules for the formula's integrals may have moved the result, in standard deviations.
  double integration_error = 0;
  int refinement = 0;  ///< how often the points of those rules were doubled
};

/// The result's vectors follow the order of `parameters`, and its `minimum` is the statistic.
Result fit(Exec const& exec, std::string const& formula, std::vector<Data> const& sets,
           std::vector<minimize::Parameter> const& parameters, Statistic statistic);

/// The same with constraints. Each that is on a free parameter adds a degree of freedom.
Result fit(Exec const& exec, std::string const& formula, std::vector<Data> const& sets,
           std::vector<minimize::Parameter> const& parameters, Statistic statistic,
           std::vector<Constraint> const& constraints);

}  // namespace granary::fit
