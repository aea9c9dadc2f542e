#include "io/fit/fit_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace granary::io {
namespace {

using hdf5::Node;

char const* name_of(fit::Statistic statistic) {
  return statistic == fit::Statistic::poisson ? "poisson" : "chi2";
}

/// Commas separate the names in a list.
std::string listed(std::string name) {
  std::replace(name.begin(), name.end(), ',', ';');
  return name;
}

Node write_model(Node const& file, std::string const& formula, fit::Statistic statistic,
                 std::vector<minimize::Parameter> const& parameters, std::vector<std::string> const& each) {
  std::vector<std::string> names;
  std::vector<double> fixed;
  std::vector<double> lower;
  std::vector<double> upper;
  for (auto const& parameter : parameters) {
    names.push_back(listed(parameter.name));
    fixed.push_back(parameter.fixed ? 1 : 0);
    lower.push_back(parameter.lower);
    upper.push_back(parameter.upper);
  }
  Node group = file.add_group("fit");
  group.set_text("formula", formula);
  group.set_text("statistic", name_of(statistic));
  group.set_text("parameters", fmt::format("{}", fmt::join(names, ",")));
  group.set_text("each", fmt::format("{}", fmt::join(each, ",")));
  group.store("fixed", fixed);
  group.store("lower", lower);
  group.store("upper", upper);
  return group;
}

void write_own_model(Node const& group, fit::DataSet const& set) {
  group.set_text("formula", set.model->formula);
  group.set_text("statistic", name_of(set.model->statistic));
  group.set_integer("skips_nonpositive", set.model->skips_nonpositive ? 1 : 0);
  Node const parameters = group.add_group("parameters");
  Node const constants = group.add_group("constants");
  for (auto const& [name, parameter] : set.parameters) parameters.set_text(name, listed(parameter));
  for (auto const& [name, value] : set.constants) constants.set_number(name, value);
}

/// Those that are not made from the bins.
std::vector<std::string> given_variables(FitFile const& fit, fit::Variables const& variables) {
  auto names = fit::names_of_variables(variables);
  bool const has_y = fit.is_binned(0) && !fit.binnings[0].edges_y.empty();
  std::erase_if(names, [&](auto const& name) {
    return name == fit::bin_width_x || name == fit::bin_width_y || (name == "y" && has_y);
  });
  return names;
}

/// `Points` has x, y, sigma and variables. Returns the shape of y.
template <class Points>
hdf5::Extents write_points(Node const& group, FitFile const& fit, std::size_t k, Points const& points) {
  bool const is_binned = fit.is_binned(k);
  auto const of_row = is_binned ? fit.binnings[k].shape() : hdf5::Extents{std::ssize(points.x)};
  auto shape = of_row;
  if (fit.rows > 0) shape.insert(shape.begin(), fit.rows);
  group.store(is_binned ? "edges" : "x", is_binned ? fit.binnings[k].edges : points.x);
  if (of_row.size() == 2) group.store("edges_y", fit.binnings[k].edges_y);
  group.store(is_binned ? "counts" : "y", points.y, shape);
  if (!points.sigma.empty() && !fit.derived_sigma) group.store("sigma", points.sigma, shape);
  if (auto const names = given_variables(fit, points.variables); !names.empty()) {
    Node const variables = group.add_group("variables");
    for (auto const& name : names) variables.store(name, points.variables.at(name), of_row);
  }
  return shape;
}

void write_choices(Node const& group, FitFile const& fit, fit::Variables const& variables) {
  auto const& problem = fit.problem;
  group.set_text("ranges", fmt::format("{}", fmt::join(fit.choice.ranges, ",")));
  group.set_integer("skips_missing", fit.choice.skips_missing ? 1 : 0);
  group.set_integer("integrates", fit.choice.integrates ? 1 : 0);
  group.set_text("variables", fmt::format("{}", fmt::join(given_variables(fit, variables), ",")));
  group.set_integer("constraints", std::ssize(problem.constraints));
  if (problem.constraints.empty()) return;
  std::vector<double> pairs(2 * problem.parameters.size());
  for (auto const map = problem.map(); auto const& [parameter, mean, sigma] : map.constraints()) {
    pairs[2 * parameter] = mean;
    pairs[2 * parameter + 1] = sigma;
  }
  group.store("constraint", pairs, {std::ssize(problem.parameters), 2});
}

}  // namespace

void write_fit(Node const& file, FitFile const& fit, fit::Run const& run) {
  auto const& problem = fit.problem;
  auto const& result = run.result;
  fit::Curves const curves(problem, result.values);
  for (std::size_t k = 0; k < problem.sets.size(); ++k) {
    auto const& set = fit.whole.empty() ? problem.sets[k] : fit.whole[k];
    Node const group = problem.sets.size() > 1 || set.model ? file.add_group(fmt::format("sets/{}", k)) : file;
    auto model = curves.at(k);
    if (!fit.whole.empty()) {
      auto const fitted = std::exchange(model, std::vector(set.x.size(), std::nan("")));
      for (std::size_t i = 0; i < fitted.size(); ++i) model[fit.kept[k][i]] = fitted[i];
    }
    group.store("model", model, write_points(group, fit, k, set));
    if (set.model) write_own_model(group, set);
  }
  Node const group = write_model(file, problem.formula, curves.model(0).statistic, problem.parameters, fit.each);
  write_choices(group, fit, problem.sets.front().variables);
  group.set_integer("uncounted", problem.uncounted);
  group.store("value", result.values);
  group.store("error", result.errors);
  group.store("covariance", result.covariance, {std::ssize(result.values), std::ssize(result.values)});
  std::vector<double> ends;
  for (auto const& interval : run.minos) ends.insert(ends.end(), {interval.lower, interval.upper});
  if (!ends.empty()) group.store("minos", ends, {std::ssize(run.minos), 2});
}

void write_row_fits(Node const& file, FitFile const& fit, fit::RowProblem const& problem,
                    fit::RowResults const& results) {
  fit.whole.empty() ? write_points(file, fit, 0, problem) : write_points(file, fit, 0, fit.whole.front());
  hdf5::Extents const values{problem.fits(), std::ssize(problem.parameters)};
  Node const group = write_model(file, problem.formula, problem.statistic, problem.parameters, {});
  write_choices(group, fit, problem.variables);
  group.store("value", results.values, values);
  group.store("error", results.errors, values);
  group.store("statistic", results.statistic);
  group.store("status", results.status_numbers(), {}, hdf5::Element::i32);
}

}  // namespace granary::io
