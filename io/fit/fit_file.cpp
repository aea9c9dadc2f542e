#include "io/fit/fit_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "io/fit/data_sets.hpp"
#include "io/fit/spectrum_files.hpp"
#include "io/npy/npy.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using hdf5::Node;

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
  auto const groups = find_groups(file, options, result);
  for (auto const& group : groups) {
    read_set(find_set(group, variables, result.rows > 0), result);
    if (is_output(file) && groups.front().has_attribute("formula")) read_own_model(group, result.problem.sets.back());
  }
  result.problem.statistic = usual_statistic(groups.front());
  if (is_output(file) && file.has("fit")) read_model(file["fit"], result);
  if (is_output(file) && file.has("fit") && file["fit"].number_or("constraints", 0) > 0)
    read_constraints(file["fit"]["constraint"], result.problem);
  read_row_starts(file, result);
  return result;
}

}  // namespace

BinWidths BinWidths::between(fit::Survey const& edges) {
  double const largest = std::max(std::abs(edges.least), std::abs(edges.most));
  return {edges.least_step, edges.most_step, edges.beyond_f32 == 0 ? 0x1p-22 * largest : 0};
}

int Binning::axes() const {
  if (edges.empty()) return static_cast<int>(widths_on_device.size());
  return edges_y.empty() ? 1 : 2;
}

hdf5::Extents Binning::shape() const {
  Index const along_x = std::ssize(edges) - 1;
  if (edges_y.empty()) return {along_x};
  Index const along_y = std::ssize(edges_y) - 1;
  return x_is_first_axis ? hdf5::Extents{along_x, along_y} : hdf5::Extents{along_y, along_x};
}

Binning read_binning(Node const& group, hdf5::Extents const& shape) {
  return read_edges(find_edges(group, shape));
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

bool FitFile::is_poisson(std::size_t set) const {
  auto const& own = problem.sets[set].model;
  return (own ? own->statistic : problem.statistic) == fit::Statistic::poisson;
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
