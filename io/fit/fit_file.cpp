#include "io/fit/fit_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "io/fit/spectrum_files.hpp"
#include "io/npy/npy.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using hdf5::Node;

/// /counts or /y.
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

std::vector<double> read_edges(Node const& dataset, Index bins) {
  dataset.require_shape({bins + 1}, "one more than the counts");
  auto edges = dataset.read();
  for (Index i = 0; i < bins; ++i)
    if (!(edges[i] < edges[i + 1]))
      dataset.fail(fmt::format("must increase, but holds {} at [{}] and then {}", edges[i], i, edges[i + 1]));
  return edges;
}

std::vector<double> for_each_bin(Binning const& bins, bool along_y, double (*of)(double lower, double upper)) {
  auto const& own = along_y ? bins.edges_y : bins.edges;
  auto const extents = bins.shape();
  bool const is_first_axis = !bins.edges_y.empty() && along_y != bins.x_is_first_axis;
  std::vector<double> values(extents.back() * (bins.edges_y.empty() ? 1 : extents.front()));
  for (Index bin = 0; bin < std::ssize(values); ++bin) {
    Index const i = is_first_axis ? bin / extents.back() : bin % extents.back();
    values[bin] = of(own[i], own[i + 1]);
  }
  return values;
}

/// `variables` has the path of each one's dataset within the group.
void read_set(Node const& group, std::map<std::string, std::string> const& variables, FitFile& result) {
  Node const values = values_of(group, true);
  auto& set = result.problem.sets.emplace_back();
  auto const read_matching = [&](std::string_view path, hdf5::Extents const& shape) {
    Node dataset = group;
    for (auto const name : split(path, "/")) dataset = dataset[std::string(name)];
    dataset.require_shape(shape, "one for each value");
    return dataset.read(std::nullopt, !result.choice.skips_missing);
  };
  auto const shape = values.shape();
  auto const points = result.rows > 0 ? hdf5::Extents{shape.back()} : shape;
  set.y = values.read(std::nullopt, !result.choice.skips_missing);
  if (group.has("sigma")) set.sigma = read_matching("sigma", shape);
  for (auto const& [name, path] : variables) set.variables[name] = read_matching(path, points);
  auto const& binning = result.binnings.emplace_back(group.has("counts") ? read_binning(group, shape) : Binning());
  if (binning.edges.empty()) set.x = read_matching("x", points);
  if (!binning.edges.empty()) binning.give_centres(set);
  if (binning.edges_y.empty() != result.binnings.front().edges_y.empty())
    group.fail("differs from the first set in having or lacking edges_y");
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

void read_constraints(Node const& dataset, fit::Problem& problem) {
  dataset.require_shape({std::ssize(problem.parameters), 2}, "a mean and a sigma for each parameter");
  auto const pairs = dataset.read();
  for (std::size_t i = 0; i < problem.parameters.size(); ++i)
    if (pairs[2 * i + 1] > 0)
      problem.constraints.push_back({problem.parameters[i].name, pairs[2 * i], pairs[2 * i + 1]});
}

void read_row_starts(Node const& group, FitFile& result) {
  for (auto const& name : group.children()) {
    if (result.row_starts.contains(name)) continue;
    group[name].require_shape({result.rows}, "one for each fit");
    result.row_starts[name] = group[name].read();
    result.problem.parameters.push_back({name, result.row_starts[name].front()});
  }
}

FitFile read_hdf5_data(std::string const& path, FitFileOptions const& options) {
  FitFile result;
  Node const file = open_input(path);
  if (is_output(file) && file.has("files")) file.fail("holds the fits of several .msr files; fit those themselves");
  auto variables = options.variables;
  result.choice.skips_missing = options.allows_missing;
  if (is_output(file) && file.has("fit")) {
    Node const fit = file["fit"];
    auto const list = [&](char const* name) { return names_in(fit.has_attribute(name) ? fit.text(name) : ""); };
    result.choice = {list("ranges"), options.allows_missing || fit.number_or("skips_missing", 0) != 0,
                     fit.number_or("integrates", 0) != 0};
    for (auto const& name : list("variables")) variables.try_emplace(name, "variables/" + name);
  }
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
    points += static_cast<double>(shape.back()) * static_cast<double>(has_y ? shape.front() : 1);
    result.rows = shape.size() == 2 && !has_y ? shape.front() : 0;
  }
  options.before_allocating(static_cast<double>(result.rows), points);
  for (auto const& group : groups) {
    read_set(group, variables, result);
    if (is_output(file) && groups.front().has_attribute("formula")) read_own_model(group, result.problem.sets.back());
  }
  bool const counts = result.is_binned(0) && result.problem.sets.front().sigma.empty();
  result.problem.statistic = counts ? fit::Statistic::poisson : fit::Statistic::chi2;
  if (is_output(file) && file.has("fit")) read_model(file["fit"], result);
  if (is_output(file) && file.has("fit") && file["fit"].number_or("constraints", 0) > 0)
    read_constraints(file["fit"]["constraint"], result.problem);
  if (result.rows > 0 && file.has("start")) read_row_starts(file["start"], result);
  return result;
}

}  // namespace

hdf5::Extents Binning::shape() const {
  Index const along_x = std::ssize(edges) - 1;
  if (edges_y.empty()) return {along_x};
  Index const along_y = std::ssize(edges_y) - 1;
  return x_is_first_axis ? hdf5::Extents{along_x, along_y} : hdf5::Extents{along_y, along_x};
}

Binning read_binning(Node const& group, hdf5::Extents const& shape) {
  if (!group.has("edges_y")) return {read_edges(group["edges"], shape.back())};
  if (shape.front() == 0 || shape.back() == 0) group["counts"].fail("has no bins");
  bool const x_is_first = shape[0] != shape[1] && group["edges"].shape() == hdf5::Extents{shape[0] + 1};
  return {read_edges(group["edges"], shape[x_is_first ? 0 : 1]),
          read_edges(group["edges_y"], shape[x_is_first ? 1 : 0]), x_is_first};
}

std::vector<double> Binning::centres(bool along_y) const {
  return for_each_bin(*this, along_y, [](double lower, double upper) { return (lower + upper) / 2; });
}

std::vector<double> Binning::widths(bool along_y) const {
  return for_each_bin(*this, along_y, [](double lower, double upper) { return upper - lower; });
}

void Binning::give_centres(fit::DataSet& set) const {
  set.x = centres(false);
  if (edges_y.empty()) return;
  if (!set.variables.try_emplace("y", centres(true)).second)
    throw InputError("--variable: y is the second axis of this histogram; choose another name");
}

std::string FitFile::place(std::size_t set, std::size_t i) const {
  std::size_t const points = problem.sets[set].x.size();
  auto const point = kept.empty() ? static_cast<Index>(i % points) : kept[set][i % points];
  if (!lines.empty()) return fmt::format("line {}", lines[point]);
  auto element = fmt::format("element [{}]", point);
  if (rows > 0) element = fmt::format("element [{}, {}]", i / points, point);
  if (is_binned(set) && !binnings[set].edges_y.empty())
    element = fmt::format("element [{}, {}]", point / binnings[set].shape()[1], point % binnings[set].shape()[1]);
  return problem.sets.size() > 1 ? fmt::format("{} of /sets/{}", element, set) : element;
}

FitFile read_fit_file(std::string const& path, FitFileOptions const& options) {
  auto const refuse_if = [&](bool is_wrong, char const* why) {
    if (is_wrong) throw InputError(fmt::format("{}: {}", path, why));
  };
  bool const is_spe = lower_case(path).ends_with(".spe");
  bool const is_root = lower_case(path).ends_with(".root");
  bool const has_text_flags = options.table.skip > 0 || options.table.decimal;
  bool const has_table_flags = has_text_flags || !options.table.columns.empty();
  refuse_if(options.is_calibrated && !is_spe, "--calibrated takes the energy scale of a .Spe file, and this is none");
  if (hdf5::is_hdf5(path)) {
    refuse_if(has_table_flags, "this is HDF5, but --columns, --skip and --decimal are for text files");
    return read_hdf5_data(path, options);
  }
  refuse_if((is_spe || is_root) && (has_table_flags || !options.variables.empty()),
            "this is a spectrum, but --columns, --variable, --skip and --decimal are for tables");
  bool const is_array = std::filesystem::is_regular_file(path) && is_npy(path);
  refuse_if(is_array && has_text_flags, "this is .npy, but --skip and --decimal are for text files");
  auto* read = is_array ? read_npy_data : read_text_table;
  if (is_spe || is_root) read = is_spe ? read_spe_spectrum : read_root_histogram;
  FitFile file = read(path, options);
  file.is_calibrated = options.is_calibrated;
  file.choice.skips_missing = file.choice.skips_missing || options.allows_missing;
  return file;
}

}  // namespace granary::io
