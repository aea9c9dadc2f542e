// ISIS's NeXus, version 2.
#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "io/hdf5/hdf5.hpp"
#include "io/hdf5/isolated.hpp"
#include "io/musr/data_formats.hpp"
#include "io/text/text.hpp"

namespace granary::io {
namespace {

using hdf5::Node;

std::vector<double> values_of(Node const& dataset) {
  double count = 1;
  for (Index const extent : dataset.shape()) count *= static_cast<double>(extent);
  if (count < 1 || count > 0x1p24) dataset.fail("has the unlikely shape " + hdf5::shape_text(dataset.shape()));
  return dataset.read(std::nullopt, false);
}

Quantity quantity(Node const& dataset, double value) {
  Quantity result(dataset.has_attribute("units") ? dataset.text("units") : "");
  result.value = value;
  return result;
}

double nanoseconds(Node const& dataset, double value, char const* usual_unit) {
  try {
    return quantity(dataset, value).nanoseconds(usual_unit);
  } catch (InputError const& error) {
    dataset.fail(fmt::format("cannot be used: {}", error.what()));
  }
}

double bin_nanoseconds(Node const& detector) {
  for (auto const& [name, unit] : {std::pair{"histogram_resolution", "ns"}, {"resolution", "ps"}})
    if (detector.has(name)) return nanoseconds(detector[name], values_of(detector[name]).front(), unit);
  auto const times = values_of(detector["raw_time"]);
  return nanoseconds(detector["raw_time"], (times.back() - times.front()) / static_cast<double>(times.size() - 1),
                     "us");
}

/// One for all spectra, or one for each.
std::vector<double> t0_bins(Node const& detector, double bin_width) {
  if (detector.has("time_zero_bin")) return values_of(detector["time_zero_bin"]);
  if (!detector.has("time_zero")) return {0};
  auto times = values_of(detector["time_zero"]);
  for (double& time : times) time = std::trunc(nanoseconds(detector["time_zero"], time, "us") / bin_width);
  return times;
}

/// Of the first dataset that the entry's sample has; NaN if none.
template <class Convert>
double condition(Node const& entry, std::string const& name, Convert const& convert) {
  for (auto const& each : {name + "_1", name})
    if (entry.has("sample") && entry["sample"].has(each))
      return convert(quantity(entry["sample"][each], values_of(entry["sample"][each]).front())).value_or(std::nan(""));
  return std::nan("");
}

/// The counts, a t0 for each histogram, and these.
enum Trailer { width, field, temperature, histogram_count, trailer_size };

std::vector<double> read_values(std::string const& path) {
  if (!hdf5::is_hdf5(path))
    throw InputError(path +
                     ": this is not HDF5. NeXus files in HDF4 or XML are not supported; any2many converts them.");
  Node const file = Node::open(path);
  if (!file.has("raw_data_1")) file.fail("has no /raw_data_1, so it is not NeXus of version 2, the only one supported");
  Node const entry = file["raw_data_1"];
  Node const version = entry[entry.has("IDF_version") ? "IDF_version" : "idf_version"];
  if (values_of(version).front() != 2) version.fail("is not 2, the only version supported");
  Node const detector = entry["instrument"]["detector_1"];
  Node const counts = detector["counts"];
  auto const shape = counts.shape();
  bool const has_periods = shape.size() == 3;
  auto const extent = [&](std::size_t from_end) { return static_cast<double>(shape[shape.size() - from_end]); };
  if (shape.size() != 2 && !has_periods) counts.fail("must have the axes [spectrum][bin] or [period][spectrum][bin]");
  double const histograms = extent(2) * (has_periods ? extent(3) : 1);
  if (!(histograms >= 1 && histograms <= 65536 && extent(1) >= 1 && histograms * extent(1) <= most_bins))
    counts.fail("has the unlikely shape " + hdf5::shape_text(shape));

  double const nanoseconds = bin_nanoseconds(detector);
  auto const t0 = t0_bins(detector, nanoseconds);
  auto values = counts.read();
  values.reserve(values.size() + static_cast<std::size_t>(histograms) + trailer_size);
  for (std::size_t k = 0; k < static_cast<std::size_t>(histograms); ++k) values.push_back(t0[k % t0.size()]);
  values.insert(values.end(), {nanoseconds, condition(entry, "magnetic_field", [](auto const& q) { return q.gauss(); }),
                               condition(entry, "temperature", [](auto const& q) { return q.value; }), histograms});
  return values;
}

}  // namespace

RunData read_nexus(std::string const& path) {
  require_readable(path);
  // Deflate packs a thousandfold at most; each count then doubles in size, and is copied once.
  double const bytes = 1e8 + std::min(4e3 * static_cast<double>(std::filesystem::file_size(path)), 24 * most_bins);
  auto const values = read_isolated(path, bytes, [&] { return read_values(path); });
  auto const trailer = values.end() - trailer_size;
  auto const histograms = static_cast<Index>(trailer[histogram_count]);
  auto const t0 = trailer - histograms;
  Index const bins = (t0 - values.begin()) / histograms;
  RunData data;
  data.bin_nanoseconds = trailer[width];
  if (!std::isnan(trailer[field])) data.field = trailer[field];
  if (!std::isnan(trailer[temperature])) data.temperatures = {trailer[temperature]};
  for (Index k = 0; k < histograms; ++k)
    data.histograms[k + 1] = {{values.begin() + k * bins, values.begin() + (k + 1) * bins}, t0[k]};
  return data;
}

}  // namespace granary::io
