// Reading what is to be drawn from a result file, which may be large or damaged.
#pragma once

#include "apps/report/chart.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

/// The most points of a quantity's course that are drawn.
inline constexpr Index most_history = 1000;

/// Of every `stride`-th of `count` things, at most `most` are taken.
Index stride_for(Index count, Index most);

/// Throws ResourceError unless the host has room for so many doubles.
void require_room(double values);

/// A dataset that must have `count` values, which may be NaN.
std::vector<double> read_column(io::hdf5::Node const& group, char const* name, Index count);

/// The rows (x, y) of a dataset, if the file has it. Of too many, the lowest and the highest of each stretch are kept.
std::vector<Point> history_of(io::hdf5::Node const& file, char const* name);

}  // namespace granary::app::report
