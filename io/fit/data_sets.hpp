// Finding and reading a fit's data sets. A Node is an hdf5::Node, or the GivenArrays that stand for such a file.
#pragma once

#include <fmt/format.h>

#include "io/fit/fit_file.hpp"
#include "io/text/text.hpp"

namespace granary::io {

/// /counts or /y.
template <class Node>
Node values_of(Node const& group, bool may_have_rows) {
  if (group.has("edges_y")) {
    if (group["counts"].shape().size() != 2) group["counts"].fail("must have two axes, since there is an edges_y");
    return group["counts"];
  }
  Node values =
      group[group.has("counts") || group.has("edges") || !(group.has("x") || group.has("y")) ? "counts" : "y"];
  auto const shape = values.shape();
  if (shape.empty() || shape.size() > (may_have_rows ? 2U : 1U) || shape.front() == 0 || shape.back() == 0)
    values.fail(fmt::format("has shape {}, but (bins){} is wanted, with at least one value", hdf5::shape_text(shape),
                            may_have_rows ? " or (fits, bins)" : ""));
  return values;
}

/// The group of each data set. It sets the result's `rows`, and tells `before_allocating` of the size.
template <class Node>
std::vector<Node> find_groups(Node const& file, FitFileOptions const& options, FitFile& result) {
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
    bool const has_y = group.has("edges_y");
    if (has_y != groups.front().has("edges_y")) group.fail("differs from the first set in having or lacking edges_y");
    points += static_cast<double>(shape.back()) * static_cast<double>(has_y ? shape.front() : 1);
    result.rows = shape.size() == 2 && !has_y ? shape.front() : 0;
  }
  options.before_allocating(static_cast<double>(result.rows), points);
  return groups;
}

template <class Node>
struct EdgeDatasets {
  std::vector<Node> of_axes = {};  ///< x, and perhaps y; none for x-y data
  bool x_is_first_axis = false;
};

/// Of a group whose /counts have this shape.
template <class Node>
EdgeDatasets<Node> find_edges(Node const& group, hdf5::Extents const& shape) {
  auto const edges = [&](char const* name, Index bins) {
    group[name].require_shape({bins + 1}, "one more than the counts");
    return group[name];
  };
  if (!group.has("edges_y")) return {{edges("edges", shape.back())}};
  if (shape.front() == 0 || shape.back() == 0) group["counts"].fail("has no bins");
  bool const x_is_first = shape[0] != shape[1] && group["edges"].shape() == hdf5::Extents{shape[0] + 1};
  return {{edges("edges", shape[x_is_first ? 0 : 1]), edges("edges_y", shape[x_is_first ? 1 : 0])}, x_is_first};
}

template <class Node>
Binning read_edges(EdgeDatasets<Node> const& datasets) {
  Binning binning{.edges = {}, .x_is_first_axis = datasets.x_is_first_axis};
  for (auto const& dataset : datasets.of_axes) {
    auto& edges = binning.edges.empty() ? binning.edges : binning.edges_y;
    edges = dataset.read();
    for (std::size_t i = 0; i + 1 < edges.size(); ++i)
      if (!(edges[i] < edges[i + 1]))
        dataset.fail(fmt::format("must increase, but holds {} at [{}] and then {}", edges[i], i, edges[i + 1]));
  }
  return binning;
}

/// Their shapes go together.
template <class Node>
struct SetDatasets {
  Node values;
  std::optional<Node> sigma = {}, x = {};
  EdgeDatasets<Node> edges = {};
  std::map<std::string, Node> variables = {};
};

/// `variables` has the path of each one's dataset within the group.
template <class Node>
SetDatasets<Node> find_set(Node const& group, std::map<std::string, std::string> const& variables, bool has_rows) {
  SetDatasets<Node> found{values_of(group, true)};
  auto const matching = [&](std::string_view path, hdf5::Extents const& shape) {
    Node dataset = group;
    for (auto const name : split(path, "/")) dataset = dataset[std::string(name)];
    dataset.require_shape(shape, "one for each value");
    return dataset;
  };
  auto const shape = found.values.shape();
  auto const points = has_rows ? hdf5::Extents{shape.back()} : shape;
  if (group.has("sigma")) found.sigma = matching("sigma", shape);
  for (auto const& [name, path] : variables) found.variables.emplace(name, matching(path, points));
  if (group.has("counts")) {
    found.edges = find_edges(group, shape);
  } else {
    found.x = matching("x", points);
  }
  return found;
}

/// Adds a set to the result.
template <class Node>
void read_set(SetDatasets<Node> const& datasets, FitFile& result) {
  auto const read = [&](Node const& dataset) { return dataset.read(std::nullopt, !result.choice.skips_missing); };
  auto& set = result.problem.sets.emplace_back();
  set.y = read(datasets.values);
  if (datasets.sigma) set.sigma = read(*datasets.sigma);
  for (auto const& [name, dataset] : datasets.variables) set.variables[name] = read(dataset);
  auto const& binning = result.binnings.emplace_back(read_edges(datasets.edges));
  if (datasets.x) {
    set.x = read(*datasets.x);
  } else {
    binning.give_centres(set);
  }
}

template <class Node>
fit::Statistic usual_statistic(Node const& first_group) {
  return first_group.has("counts") && !first_group.has("sigma") ? fit::Statistic::poisson : fit::Statistic::chi2;
}

template <class Node>
void read_row_starts(Node const& file, FitFile& result) {
  if (result.rows == 0 || !file.has("start")) return;
  Node const group = file["start"];
  for (auto const& name : group.children()) {
    if (result.row_starts.contains(name)) continue;
    group[name].require_shape({result.rows}, "one for each fit");
    result.row_starts[name] = group[name].read();
    result.problem.parameters.push_back({name, result.row_starts[name].front()});
  }
}

}  // namespace granary::io
