// Opening HDF5 files without trusting them, and keeping track of what a command reads of them.
#pragma once

#include "io/hdf5/contents.hpp"
#include "io/results/checksums.hpp"

namespace granary::io {

/// Opens a user's file or an output, unless that is damaged or has a later format. The file is checked only once.
hdf5::Node open_input(std::string const& path);

/// The same for `read_results`. It checks the file each time, but not the large datasets of a huge one.
hdf5::Node open_for_results(std::string const& path);

/// Does one part of the check of `open_input`, which this process then takes as done. So others must do the other
/// parts, and all must stop if one throws. A file that is neither HDF5 nor an output passes.
void check_input(std::string const& path, Part part);

/// Of a file that has been checked, for the process that had the first part: the datasets that an edit has changed in
/// place, or damage after an edit.
std::vector<std::string> changed_datasets(std::string const& path);

/// What has been asked of a file through `open_input`.
hdf5::Usage usage_of(std::string const& path);

/// About the files of `open_input`, once for each: which datasets have changed in an output, and which were not opened.
std::vector<std::string> take_input_warnings();

/// Before another command of the same process.
void forget_inputs();

}  // namespace granary::io
