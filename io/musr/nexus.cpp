// ISIS's NeXus, versions 1 and 2. A `Node` here is a group or dataset of HDF5 or of HDF4.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "io/hdf4/hdf4.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/hdf5/isolated.hpp"
#include "io/musr/data_formats.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

template <class Node>
std::vector<double> values_of(Node const& dataset) {
  double count = 1;
  for (Index const extent : dataset.shape()) count *= static_cast<double>(extent);
  if (count < 1 || count > 0x1p24) dataset.fail("has the unlikely shape " + hdf5::shape_text(dataset.shape()));
  return dataset.read(std::nullopt, false);
}

template <class Node>
Quantity quantity(Node const& dataset, double value) {
  Quantity result(dataset.has_attribute("units") ? dataset.text("units") : "");
  result.value = value;
  return result;
}

template <class Node>
double nanoseconds(Node const& dataset, double value, char const* usual_unit) {
  try {
    return quantity(dataset, value).nanoseconds(usual_unit);
  } catch (InputError const& error) {
    dataset.fail(fmt::format("cannot be used: {}", error.what()));
  }
}

/// For what a fit can do without: the values of the first of these datasets that can be read, or else one 0.
template <class Node>
std::vector<double> optional_values(Node const& group, std::initializer_list<std::string_view> paths) {
  for (auto const path : paths) {
    try {
      Node node = group;
      for (auto const name : split(path, "/")) node = node[std::string(name)];
      return values_of(node);
    } catch (InputError const&) {
      continue;
    }
  }
  return {0};
}

/// The groups in which the versions, and the programs that write them, keep the counts and their time axis.
template <class Node>
class Detector {
 public:
  explicit Detector(Node const& entry) {
    if (entry.has("instrument") && entry["instrument"].has("detector_1"))
      groups_.push_back(entry["instrument"]["detector_1"]);
    for (char const* name : {"detector_1", "histogram_data_1"})
      if (entry.has(name)) groups_.push_back(entry[name]);
    if (groups_.empty()) entry.fail("has neither instrument/detector_1 nor histogram_data_1");
  }

  [[nodiscard]] bool has(char const* name) const { return group_with(name) != groups_.end(); }
  [[nodiscard]] Node operator[](char const* name) const {
    return (has(name) ? *group_with(name) : groups_.front())[name];
  }

  /// An attribute of the counts; 0 unless it is one number.
  [[nodiscard]] double bin_attribute(char const* name) const {
    Node const counts = (*this)["counts"];
    try {
      return counts.has_attribute(name) ? parse_number(trimmed(counts.text(name))).value_or(0) : 0;
    } catch (InputError const&) {
      return 0;  // a fit that needs it will say so
    }
  }

  /// One for all spectra or one for each, from a dataset or else from an attribute of the counts.
  [[nodiscard]] std::vector<double> bins(char const* name) const {
    return has(name) ? optional_values(*group_with(name), {name}) : std::vector{bin_attribute(name)};
  }

 private:
  [[nodiscard]] typename std::vector<Node>::const_iterator group_with(char const* name) const {
    return std::find_if(groups_.begin(), groups_.end(), [&](Node const& group) { return group.has(name); });
  }

  std::vector<Node> groups_;
};

template <class Node>
double bin_nanoseconds(Detector<Node> const& detector) {
  for (auto const& [name, unit] : {std::pair{"histogram_resolution", "ns"}, {"resolution", "ps"}})
    if (detector.has(name)) return nanoseconds(detector[name], values_of(detector[name]).front(), unit);
  Node const axis =
      detector[detector.has("corrected_time") && !detector.has("raw_time") ? "corrected_time" : "raw_time"];
  auto const times = values_of(axis);
  return nanoseconds(axis, (times.back() - times.front()) / static_cast<double>(times.size() - 1), "us");
}

struct TimeZero {
  std::vector<double> bins;  ///< one for all spectra, or one for each
  double rival = 0;          ///< a t0_bin that contradicts them
};

/// The attribute t0_bin comes last, since some files count it from 1. In HDF4 it comes first: there time_zero can be a
/// value that was never set for the run.
template <class Node>
TimeZero time_zero(Detector<Node> const& detector, double bin_width) {
  auto const is_recorded = [](std::vector<double> const& bins) {
    return std::any_of(bins.begin(), bins.end(), [](double bin) { return bin > 0; });
  };
  for (char const* name : {"time_zero_bin", "t0_bin"})
    if (auto bins = detector.has(name) ? values_of(detector[name]) : std::vector<double>(); is_recorded(bins))
      return {std::move(bins)};
  double const attribute = detector.bin_attribute("t0_bin");
  if (!detector.has("time_zero") || (std::is_same_v<Node, hdf4::Node> && attribute > 0)) return {{attribute}};
  Node const times = detector["time_zero"];
  auto bins = values_of(times);
  // In single precision, a time on the edge of a bin can fall just short of it.
  for (double& bin : bins) bin = std::trunc(nanoseconds(times, bin, "us") / bin_width * (1 + 3e-7));
  if (!is_recorded(bins)) return {{attribute}};
  bool const agrees = std::any_of(bins.begin(), bins.end(), [&](double bin) { return std::abs(bin - attribute) <= 1; });
  return {std::move(bins), agrees ? 0 : attribute};
}

/// For each histogram, or one for all. ISIS gives dead times in microseconds.
template <class Node>
std::vector<double> dead_shares_per_count(Node const& entry, double bin_width, double periods) {
  auto const dead_times = optional_values(
      entry, {"instrument/detector_1/dead_time", "detector_1/dead_time", "instrument/detector/deadtimes"});
  double const frames = optional_values(entry, {"good_frames", "instrument/beam/frames_good"}).front() / periods;
  std::vector<double> shares;
  shares.reserve(dead_times.size());
  for (double const dead_time : dead_times) shares.push_back(frames > 0 ? 1e3 * dead_time / (bin_width * frames) : 0);
  return shares;
}

/// Of the first dataset that the entry's sample has; NaN if none.
template <class Node, class Convert>
double condition(Node const& entry, std::string const& name, Convert const& convert) {
  for (auto const& each : {name + "_1", name})
    if (entry.has("sample") && entry["sample"].has(each))
      return convert(quantity(entry["sample"][each], values_of(entry["sample"][each]).front())).value_or(std::nan(""));
  return std::nan("");
}

/// What the child process sends: the counts, then the marks of each histogram, then the trailer.
enum Mark { t0_mark, first_good_mark, last_good_mark, dead_share_mark, mark_count };
enum Trailer { width, field, temperature, rival_t0, histogram_count, trailer_size };

template <class Node>
Node entry_of(Node const& file) {
  if (!file.has("raw_data_1") && !file.has("run"))
    file.fail("has neither /raw_data_1 nor /run, so it is not ISIS's NeXus of version 2 or 1");
  Node entry = file[file.has("raw_data_1") ? "raw_data_1" : "run"];
  Node const version = entry[entry.has("IDF_version") ? "IDF_version" : "idf_version"];
  if (double const number = values_of(version).front(); number != 1 && number != 2)
    version.fail("is neither 1 nor 2, the versions supported");
  return entry;
}

template <class Node>
std::vector<double> values_in(Node const& file) {
  Node const entry = entry_of(file);
  Detector<Node> const detector(entry);
  Node const counts = detector["counts"];
  auto const shape = counts.shape();
  bool const has_periods = shape.size() == 3;
  auto const extent = [&](std::size_t from_end) { return static_cast<double>(shape[shape.size() - from_end]); };
  if (shape.size() != 2 && !has_periods) counts.fail("must have the axes [spectrum][bin] or [period][spectrum][bin]");
  double const histograms = extent(2) * (has_periods ? extent(3) : 1);
  if (!(histograms >= 1 && histograms <= 65536 && extent(1) >= 1 && histograms * extent(1) <= most_bins))
    counts.fail("has the unlikely shape " + hdf5::shape_text(shape));

  double const nanoseconds = bin_nanoseconds(detector);
  auto const t0 = time_zero(detector, nanoseconds);
  std::array const marks{t0.bins, detector.bins("first_good_bin"), detector.bins("last_good_bin"),
                         dead_shares_per_count(entry, nanoseconds, has_periods ? static_cast<double>(shape[0]) : 1)};
  auto values = counts.read();
  values.reserve(values.size() + static_cast<std::size_t>(histograms) * mark_count + trailer_size);
  for (std::size_t k = 0; k < static_cast<std::size_t>(histograms); ++k)
    for (auto const& bins : marks) values.push_back(bins[k % bins.size()]);
  values.insert(values.end(),
                {nanoseconds, condition(entry, "magnetic_field", [](auto const& q) { return q.gauss(); }),
                 condition(entry, "temperature", [](auto const& q) { return q.value; }), t0.rival, histograms});
  return values;
}

std::vector<double> read_values(std::string const& path) {
  if (hdf5::is_hdf5(path)) return values_in(hdf5::Node::open(path));
  if (hdf4::is_hdf4(path)) return values_in(hdf4::Node::open(path));
  throw InputError(path +
                   ": this is neither HDF5 nor HDF4. NeXus files in XML are not supported; any2many converts them.");
}

IsolatedReader const read_values_in_child("nexus", read_values);

}  // namespace

RunData read_nexus(std::string const& path) {
  require_readable(path);
  // Deflate packs a thousandfold at most; each count then doubles in size, and is copied once.
  double const bytes = 1e8 + std::min(4e3 * static_cast<double>(std::filesystem::file_size(path)), 24 * most_bins);
  auto const values = read_values_in_child(path, bytes);
  auto const trailer = values.end() - trailer_size;
  auto const histograms = static_cast<Index>(trailer[histogram_count]);
  auto const marks = trailer - histograms * mark_count;
  Index const bins = (marks - values.begin()) / histograms;
  RunData data;
  data.bin_nanoseconds = trailer[width];
  if (!std::isnan(trailer[field])) data.field = trailer[field];
  if (!std::isnan(trailer[temperature])) data.temperatures = {trailer[temperature]};
  if (trailer[rival_t0] > 0) data.rival_t0 = trailer[rival_t0];
  for (Index k = 0; k < histograms; ++k) {
    auto const own = marks + k * mark_count;
    data.histograms[k + 1] = {{values.begin() + k * bins, values.begin() + (k + 1) * bins},
                              own[t0_mark],
                              own[first_good_mark],
                              own[last_good_mark],
                              own[dead_share_mark]};
  }
  return data;
}

}  // namespace granary::io
