// Finding the point of a sweep that something may have disturbed.
#pragma once

#include <optional>
#include <vector>

namespace granary::app {

/// For the rates at growing sizes so far: the last if it is a fifth below the one before, or else that one if it is a
/// fifth below the geometric mean of its neighbours. A disturbance only ever slows a kernel, so high points pass.
std::optional<std::size_t> point_off_curve(std::vector<double> const& rates);

}  // namespace granary::app
