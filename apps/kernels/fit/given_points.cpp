#include "apps/kernels/fit/given_points.hpp"

#include "core/fit/host/survey.hpp"
#include "core/runtime/host/device_info.hpp"
#include "io/fit/data_sets.hpp"

namespace granary::app {
namespace {

using runtime::Place;
using runtime::SharedArray;

constexpr std::array width_names{fit::bin_width_x, fit::bin_width_y};

/// Takes x-y points as the centres of equal bins. False if they are not.
bool add_equal_widths(fit::DevicePoints& points) {
  Index const count = points.x.size();
  if (count < 2) return false;
  auto const survey = fit::survey_of(points.x);
  double const step = (points.x.fetch(count - 1, 1)[0] - points.x.fetch(0, 1)[0]) / static_cast<double>(count - 1);
  if (step == 0 || !io::is_even_step(survey.least_step, step) || !io::is_even_step(survey.most_step, step))
    return false;
  auto const one_bin = SharedArray(std::vector{0.0, std::abs(step)}).at(Place::device);
  points.variables[fit::bin_width_x] = fit::for_each_bin(one_bin, fit::OfBin::width, 1, count);
  return true;
}

/// With rows, that is the whole of the first.
void take_sample(fit::DataSet& set, bool has_rows) {
  auto const& points = *set.on_device;
  Index const among = points.x.size();
  auto const sample = [&](SharedArray const& values) {
    return fit::sample_of(values, among, has_rows ? among : std::min(among, GivenPoints::sample_size));
  };
  set.x = sample(points.x);
  set.y = sample(points.y);
  set.sigma = sample(points.sigma);
  for (auto const& [name, values] : points.variables) set.variables[name] = sample(values);
}

}  // namespace

Place GivenPoints::best_place() const {
  bool const has_sets = arrays_.has("sets");
  auto const first = has_sets ? arrays_["sets"]["0"] : arrays_;
  auto const& values = io::values_of(first, !has_sets).array();
  bool const has_rows = values.shape.size() == 2 && !first.has("edges_y");
  bool const spares_copies = values.place == Place::device || runtime::build().gpu;
  return has_rows || (spares_copies && values.size() > sample_size) ? Place::device : Place::host;
}

io::FitFile GivenPoints::read(io::FitFileOptions const& options, Place place) {
  if (options.table.skip > 0 || options.table.decimal || !options.table.columns.empty() || options.is_calibrated)
    throw InputError("--columns, --skip, --decimal and --calibrated are for files, and these data are arrays");
  io::FitFile file;
  file.choice.skips_missing = options.allows_missing;
  auto const groups = io::find_groups(arrays_, options, file);
  file.problem.statistic = io::usual_statistic(groups.front());
  if (file.rows == 0 && arrays_.has("start"))
    throw InputError("--start: an array of starting values is for many fits, and these data are of one");
  io::read_row_starts(arrays_, file);
  for (auto const& group : groups) {
    auto const datasets = io::find_set(group, options.variables, file.rows > 0);
    if (place == Place::host) {
      io::read_set(datasets, file);
      continue;
    }
    auto const copy = [&](io::GivenArrays const& given) {
      return given.array().on_device({.allows_missing = options.allows_missing});
    };
    auto& set = file.problem.sets.emplace_back();
    auto& points = set.on_device.emplace();
    points.y = copy(datasets.values);
    if (datasets.x) points.x = copy(*datasets.x);
    if (datasets.sigma) points.sigma = copy(*datasets.sigma);
    // The model needs the variables' names before the host has its sample.
    for (auto const& [name, given] : datasets.variables) {
      points.variables[name] = copy(given);
      set.variables[name] = {};
    }
    auto const& edges = datasets.edges;
    auto& axes = axes_.emplace_back();
    for (auto const& given : edges.of_axes) axes.push_back({given.array().on_device({.may_be_lent = true}), 1});
    if (axes.size() == 2) {
      axes[edges.x_is_first_axis ? 0 : 1].repeats = datasets.values.shape().back();
      set.variables["y"] = {};
    }
    file.binnings.push_back({.edges = {}, .x_is_first_axis = edges.x_is_first_axis});
  }
  return file;
}

bool GivenPoints::choose_in_set(io::FitFile& file, std::size_t k, fit::Ranges const& ranges) const {
  auto& set = file.problem.sets[k];
  auto& points = *set.on_device;
  auto const& axes = axes_[k];
  auto& widths = file.binnings[k].widths_on_device;
  bool const leaves_out = !ranges.empty() || file.choice.skips_missing;
  Index const bins = points.y.size() / std::max<Index>(file.rows, 1);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    auto const for_each_bin = [&](fit::OfBin wanted) {
      return fit::for_each_bin(axes[axis].edges, wanted, axes[axis].repeats, bins);
    };
    auto const edges = fit::survey_of(axes[axis].edges);
    if (!(edges.least_step > 0)) return false;
    widths.push_back(io::BinWidths::between(edges));
    if (axis == 0) points.x = for_each_bin(fit::OfBin::centre);
    if (axis == 1 && !points.variables.try_emplace("y", for_each_bin(fit::OfBin::centre)).second) return false;
    if (file.choice.integrates || leaves_out) points.variables[width_names[axis]] = for_each_bin(fit::OfBin::width);
  }
  if (axes.empty() && file.choice.integrates && !add_equal_widths(points)) return false;

  file.missing_points += fit::keep_points(points, ranges, file.choice.skips_missing);
  if (points.x.empty()) return false;
  for (std::size_t axis = 0; axis < axes.size() && leaves_out && !file.choice.integrates; ++axis) {
    auto const kept = fit::survey_of(points.variables.extract(width_names[axis]).mapped());
    widths[axis] = {kept.least, kept.most, widths[axis].rounding};
  }
  take_sample(set, file.rows > 0);
  return !(file.holds_counts(k) && fit::survey_of(points.y).least < 0) && fit::survey_of(points.sigma).least > 0;
}

bool GivenPoints::choose_on_device(io::FitFile& file) const {
  if (file.rows > 0 && file.choice.skips_missing) return false;
  auto const ranges = io::parse_ranges(file.choice.ranges, file.problem.sets.front());
  for (std::size_t k = 0; k < file.problem.sets.size(); ++k)
    if (!choose_in_set(file, k, ranges)) return false;
  return true;
}

}  // namespace granary::app
