// What every output holds besides its kernel's datasets.
#pragma once

#include <granary/io.hpp>

#include "io/hdf5/hdf5.hpp"
#include "io/results/input_file.hpp"

namespace granary::io {

inline constexpr int format_version = 2;

void write_results(hdf5::Node const& file, Results const& results);
/// To results that have been written.
void add_warnings(hdf5::Node const& file, std::vector<std::string> const& warnings);

/// The children 0, 1, ... of a group, in that order.
std::vector<hdf5::Node> numbered(hdf5::Node const& group);

/// Whether granary wrote the file.
bool is_output(hdf5::Node const& file);

}  // namespace granary::io
