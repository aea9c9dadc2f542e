#include "io/fit/fit_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/results/results.hpp"
#include "io/text/columns.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using hdf5::Node;

/// /counts or /y.
Node values_of(Node const& group, bool may_have_rows) {
  Node values =
      group[group.has("counts") || group.has("edges") || !(group.has("x") || group.has("y")) ? "counts" : "y"];
  auto const shape = values.shape();
  if (shape.empty() || shape.size() > (may_have_rows ? 2U : 1U) || shape.front() == 0 || shape.back() == 0)
    values.fail(fmt::format("has shape {}, but (bins){} is wanted, with at least one value", hdf5::shape_text(shape),
                            may_have_rows ? " or (fits, bins)" : ""));
  return values;
}

fit::Statistic statistic_of(Node const& group) {
  return group.text("statistic") == "poisson" ? fit::Statistic::poisson : fit::Statistic::chi2;
}

void read_own_model(Node const& group, fit::DataSet& set) {
  set.model = {group.text("formula"), statistic_of(group), group.number("skips_nonpositive") != 0};
  Node const parameters = group["parameters"];
  Node const constants = group["constants"];
  for (auto const& name : parameters.attributes()) set.parameters[name] = parameters.text(name);
  for (auto const& name : constants.attributes()) set.constants[name] = constants.number(name);
}

void read_set(Node const& group, FitFile& result) {
  Node const values = values_of(group, true);
  Index const count = values.shape().back();
  auto& set = result.problem.sets.emplace_back();
  auto& edges = result.edges.emplace_back();
  auto const read_matching = [&](char const* name, hdf5::Extents const& shape) {
    group[name].require_shape(shape, "one for each value");
    return group[name].read();
  };
  set.y = values.read();
  if (group.has("sigma")) set.sigma = read_matching("sigma", values.shape());
  if (!group.has("counts")) {
    set.x = read_matching("x", {count});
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
  result.problem.statistic = statistic_of(group);
  result.problem.uncounted = static_cast<Index>(std::clamp(group.number_or("uncounted", 0), -1e9, 1e9));
  result.each = names_in(group.text("each"));
  auto const names = names_in(group.text("parameters"));
  auto const column = [&](char const* name) {
    group[name].require_shape({std::ssize(names)}, "one for each parameter");
    return group[name].read(std::nullopt, false);
  };
  if (result.rows > 0) group["value"].require_shape({result.rows, std::ssize(names)}, "a row for each fit");
  auto const values = result.rows > 0 ? group["value"].read() : column("value");
  auto const fixed = column("fixed");
  auto const lower = column("lower");
  auto const upper = column("upper");
  for (std::size_t i = 0; i < names.size(); ++i) {
    result.problem.parameters.push_back({names[i], values[i], fixed[i] != 0, lower[i], upper[i]});
    for (Index row = 0; row < result.rows; ++row) result.row_starts[names[i]].push_back(values[row * names.size() + i]);
  }
}

void read_row_starts(Node const& group, FitFile& result) {
  for (auto const& name : group.children()) {
    if (result.row_starts.contains(name)) continue;
    group[name].require_shape({result.rows}, "one for each fit");
    result.row_starts[name] = group[name].read();
    result.problem.parameters.push_back({name, result.row_starts[name].front()});
  }
}

}  // namespace

std::string FitFile::place(std::size_t set, std::size_t i) const {
  if (!lines.empty()) return fmt::format("line {}", lines[i]);
  if (std::size_t const bins = problem.sets[set].x.size(); rows > 0)
    return fmt::format("element [{}, {}]", i / bins, i % bins);
  return problem.sets.size() > 1 ? fmt::format("element [{}] of /sets/{}", i, set) : fmt::format("element [{}]", i);
}

FitFile read_fit_file(std::string const& path, std::optional<ColumnOptions> const& columns,
                      std::function<void(double rows, double points)> const& before_allocating) {
  FitFile result;
  if (!hdf5::is_hdf5(path)) {
    auto [table, has_more_numbers] = read_column_table(path, columns.value_or(ColumnOptions()));
    before_allocating(0, static_cast<double>(table.lines.size()));
    result.has_third_column = table.values.size() == 2 && has_more_numbers;
    table.values.resize(3);
    result.problem.sets.push_back({std::move(table.values[0]), std::move(table.values[1]), std::move(table.values[2])});
    result.edges.emplace_back();
    result.lines = std::move(table.lines);
    return result;
  }
  if (columns) throw InputError(path + ": this is HDF5, but --columns, --skip and --decimal are for text files");
  Node const file = open_input(path);
  if (is_output(file) && file.has("files")) file.fail("holds the fits of several .msr files; fit those themselves");
  std::vector<Node> groups;
  if (file.has("sets")) {
    Node const sets = file["sets"];
    for (std::size_t k = 0, count = std::max<std::size_t>(sets.children().size(), 1); k < count; ++k)
      groups.push_back(sets[std::to_string(k)]);
  } else {
    groups.push_back(file);
  }
  double points = 0;
  for (auto const& group : groups) {
    auto const shape = values_of(group, !file.has("sets")).shape();
    points += static_cast<double>(shape.back());
    result.rows = shape.size() == 2 ? shape.front() : 0;
  }
  before_allocating(static_cast<double>(result.rows), points);
  for (auto const& group : groups) {
    read_set(group, result);
    if (is_output(file) && groups.front().has_attribute("formula")) read_own_model(group, result.problem.sets.back());
  }
  bool const counts = !result.edges.front().empty() && result.problem.sets.front().sigma.empty();
  result.problem.statistic = counts ? fit::Statistic::poisson : fit::Statistic::chi2;
  if (is_output(file) && file.has("fit")) read_model(file["fit"], result);
  if (result.rows > 0 && file.has("start")) read_row_starts(file["start"], result);
  return result;
}

}  // namespace granary::io
