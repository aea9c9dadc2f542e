// What every output holds besides its kernel's datasets.
#pragma once

#include <granary/io.hpp>

#include "io/hdf5/hdf5.hpp"

namespace granary::io {

inline constexpr int format_version = 1;

void write_results(hdf5::Node const& file, Results const& results);

/// The children 0, 1, ... of a group, in that order.
std::vector<hdf5::Node> numbered(hdf5::Node const& group);

/// Whether granary wrote the file.
bool is_output(hdf5::Node const& file);

/// Opens a user's file or an output, unless that has a later format.
hdf5::Node open_input(std::string const& path);

}  // namespace granary::io
