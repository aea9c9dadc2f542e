#pragma once

#include <string>

namespace granary::io::hdf5 {

/// Tries a file that no checksums vouch for in a child process: its groups, attributes and the layout of its datasets,
/// and the values of those that are compressed or in chunks, as far as that is quick. Throws InputError if HDF5 then
/// crashes or loops. Otherwise returns whether everything could be read; a sound file may hold what this HDF5 cannot.
bool survey(std::string const& path);

}  // namespace granary::io::hdf5
