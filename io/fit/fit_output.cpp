#include "io/fit/fit_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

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

}  // namespace

void write_fit(Node const& file, FitFile const& fit, minimize::Result const& result) {
  auto const& problem = fit.problem;
  fit::Curves const curves(problem, result.values);
  for (std::size_t k = 0; k < problem.sets.size(); ++k) {
    auto const& set = problem.sets[k];
    Node const group = problem.sets.size() > 1 || set.model ? file.add_group(fmt::format("sets/{}", k)) : file;
    bool const binned = k < fit.edges.size() && !fit.edges[k].empty();
    group.store(binned ? "edges" : "x", binned ? fit.edges[k] : set.x);
    group.store(binned ? "counts" : "y", set.y);
    if (!set.sigma.empty() && !fit.derived_sigma) group.store("sigma", set.sigma);
    group.store("model", curves.at(k, set.x));
    if (set.model) write_own_model(group, set);
  }
  Node const group = write_model(file, problem.formula, curves.model(0).statistic, problem.parameters, fit.each);
  group.set_integer("uncounted", problem.uncounted);
  group.store("value", result.values);
  group.store("error", result.errors);
  group.store("covariance", result.covariance, {std::ssize(result.values), std::ssize(result.values)});
}

void write_row_fits(Node const& file, fit::RowProblem const& problem, std::vector<double> const& edges,
                    bool derived_sigma, fit::RowResults const& results) {
  hdf5::Extents const points{problem.fits(), problem.bins()};
  hdf5::Extents const values{problem.fits(), std::ssize(problem.parameters)};
  file.store(edges.empty() ? "x" : "edges", edges.empty() ? problem.x : edges);
  file.store(edges.empty() ? "y" : "counts", problem.y, points);
  if (!problem.sigma.empty() && !derived_sigma) file.store("sigma", problem.sigma, points);
  Node const group = write_model(file, problem.formula, problem.statistic, problem.parameters, {});
  group.store("value", results.values, values);
  group.store("error", results.errors, values);
  group.store("statistic", results.statistic);
  std::vector<double> status(results.status.size());
  std::transform(results.status.begin(), results.status.end(), status.begin(),
                 [](auto s) { return static_cast<int>(s); });
  group.store("status", status, {}, hdf5::Element::i32);
}

}  // namespace granary::io
