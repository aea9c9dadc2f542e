// Points that stay on the device: what is done to them before a fit, in place of the host's loops.
#pragma once

#include <cmath>
#include <map>
#include <string>

#include "core/runtime/host/host_and_device.hpp"
#include "core/runtime/host/shared_array.hpp"

namespace granary::fit {

/// y and sigma may have a row for each of many fits.
struct DevicePoints {
  runtime::SharedArray x, y;
  runtime::SharedArray sigma = {};  ///< or empty
  std::map<std::string, runtime::SharedArray> variables = {};
};

/// For each variable that has any. A point is kept if it lies in one range of each.
using Ranges = std::map<std::string, std::vector<std::pair<double, double>>>;

/// A centre that was computed from edges must not miss an end that names it.
GRANARY_HOST_AND_DEVICE bool lies_in(double value, double low, double high) {
  double const slack = 4e-16 * ::fabs(value);
  return low <= value + slack && value - slack <= high;
}

enum class OfBin { centre, width };

/// For each of `bins` bins. So many in a row lie between the same two edges as `repeats` says.
runtime::SharedArray for_each_bin(runtime::SharedArray const& edges, OfBin wanted, Index repeats, Index bins);

/// Leaves the points that lie in the ranges, and perhaps only those with finite values. Returns how many it left out
/// for that reason.
Index keep_points(DevicePoints& points, Ranges const& ranges, bool skips_missing);

/// The root of each count, but at least 1.
runtime::SharedArray errors_of_counts(runtime::SharedArray const& counts);

/// So many of the first `among` values, evenly spread, on the host. None if there are no values.
std::vector<double> sample_of(runtime::SharedArray const& values, Index among, Index count);

}  // namespace granary::fit
