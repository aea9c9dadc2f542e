#include "io/detail/fit_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/detail/results.hpp"
#include "io/detail/text.hpp"

namespace granary::io {
namespace {

using hdf5::Node;

/// /counts or /y, which must have one axis.
Node values_of(Node const& group) {
  Node values =
      group[group.has("counts") || group.has("edges") || !(group.has("x") || group.has("y")) ? "counts" : "y"];
  if (auto const shape = values.shape(); shape.size() != 1 || shape[0] == 0)
    values.fail(fmt::format("has shape {}, but one axis with at least one value is wanted", hdf5::shape_text(shape)));
  return values;
}

void read_set(Node const& group, FitFile& result) {
  Node const values = values_of(group);
  Index const count = values.shape()[0];
  auto& set = result.problem.sets.emplace_back();
  auto& edges = result.edges.emplace_back();
  auto const read_matching = [&](char const* name) {
    group[name].require_shape({count}, "one for each value");
    return group[name].read();
  };
  set.y = values.read();
  if (group.has("sigma")) set.sigma = read_matching("sigma");
  if (!group.has("counts")) {
    set.x = read_matching("x");
    return;
  }
  group["edges"].require_shape({count + 1}, "one more than the counts");
  edges = group["edges"].read();
  for (Index i = 0; i < count; ++i) {
    if (!(edges[i] < edges[i + 1]))
      group["edges"].fail(fmt::format("must increase, but holds {} at [{}] and then {}", edges[i], i, edges[i + 1]));
    set.x.push_back((edges[i] + edges[i + 1]) / 2);
  }
}

std::vector<std::string> names_in(std::string const& list) {
  auto const names = split(list, ",");
  return {names.begin(), names.end()};
}

void read_model(Node const& group, FitFile& result) {
  result.problem.formula = group.text("formula");
  result.problem.statistic = group.text("statistic") == "poisson" ? fit::Statistic::poisson : fit::Statistic::chi2;
  result.each = names_in(group.text("each"));
  auto const names = names_in(group.text("parameters"));
  auto const column = [&](char const* name) {
    group[name].require_shape({std::ssize(names)}, "one for each parameter");
    return group[name].read(std::nullopt, false);
  };
  auto const values = column("value"), fixed = column("fixed"), lower = column("lower"), upper = column("upper");
  for (std::size_t i = 0; i < names.size(); ++i)
    result.problem.parameters.push_back({names[i], values[i], fixed[i] != 0, lower[i], upper[i]});
}

}  // namespace

std::string FitFile::place(std::size_t set, std::size_t i) const {
  if (!lines.empty()) return fmt::format("line {}", lines[i]);
  return problem.sets.size() > 1 ? fmt::format("element [{}] of /sets/{}", i, set) : fmt::format("element [{}]", i);
}

FitFile read_fit_file(std::string const& path, std::optional<ColumnOptions> const& columns,
                      std::function<void(double)> const& before_allocating) {
  FitFile result;
  if (!hdf5::is_hdf5(path)) {
    auto table = read_columns(path, columns.value_or(ColumnOptions()));
    before_allocating(static_cast<double>(table.lines.size()));
    table.values.resize(3);
    result.problem.sets.push_back({std::move(table.values[0]), std::move(table.values[1]), std::move(table.values[2])});
    result.edges.emplace_back();
    result.lines = std::move(table.lines);
    return result;
  }
  if (columns) throw InputError(path + ": this is HDF5, but --columns, --skip and --decimal are for text files");
  Node const file = open_input(path);
  std::vector<Node> groups;
  if (file.has("sets")) {
    Node const sets = file["sets"];
    for (std::size_t k = 0, count = std::max<std::size_t>(sets.children().size(), 1); k < count; ++k)
      groups.push_back(sets[std::to_string(k)]);
  } else {
    groups.push_back(file);
  }
  double points = 0;
  for (auto const& group : groups) points += static_cast<double>(values_of(group).shape()[0]);
  before_allocating(points);
  for (auto const& group : groups) read_set(group, result);
  bool const counts = !result.edges.front().empty() && result.problem.sets.front().sigma.empty();
  result.problem.statistic = counts ? fit::Statistic::poisson : fit::Statistic::chi2;
  if (is_output(file) && file.has("fit")) read_model(file["fit"], result);
  return result;
}

void write_fit_file(Node const& file, FitFile const& fit, minimize::Result const& result) {
  auto const& problem = fit.problem;
  for (std::size_t k = 0; k < problem.sets.size(); ++k) {
    Node const group = problem.sets.size() > 1 ? file.add_group(fmt::format("sets/{}", k)) : file;
    auto const& set = problem.sets[k];
    bool const binned = !fit.edges[k].empty();
    group.store(binned ? "edges" : "x", binned ? fit.edges[k] : set.x);
    group.store(binned ? "counts" : "y", set.y);
    if (!set.sigma.empty() && !fit.derived_sigma) group.store("sigma", set.sigma);
    group.store("model", fit::model_curve(problem, k, result.values));
  }
  std::vector<std::string> names;
  std::vector<double> fixed, lower, upper;
  for (auto const& parameter : problem.parameters) {
    names.push_back(parameter.name);
    fixed.push_back(parameter.fixed ? 1 : 0);
    lower.push_back(parameter.lower);
    upper.push_back(parameter.upper);
  }
  Node const group = file.add_group("fit");
  group.set_text("formula", problem.formula);
  group.set_text("statistic", problem.statistic == fit::Statistic::poisson ? "poisson" : "chi2");
  group.set_text("parameters", fmt::format("{}", fmt::join(names, ",")));
  group.set_text("each", fmt::format("{}", fmt::join(fit.each, ",")));
  group.store("value", result.values);
  group.store("error", result.errors);
  group.store("covariance", result.covariance, {std::ssize(names), std::ssize(names)});
  group.store("fixed", fixed);
  group.store("lower", lower);
  group.store("upper", upper);
}

}  // namespace granary::io
