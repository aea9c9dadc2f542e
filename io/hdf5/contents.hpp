// Questions about a file as a whole: what it holds, where, and how much of it was used.
#pragma once

#include <set>

#include "io/hdf5/hdf5.hpp"

namespace granary::io::hdf5 {

/// What a reader has asked of a file. Paths begin with a slash.
struct Usage {
  std::set<std::string> opened;
  std::set<std::string> missed;       ///< looked for, but absent
  std::set<std::uint64_t> addresses;  ///< of what was opened, since an object can have several paths
  unsigned long file = 0;             ///< HDF5's number for the file, since a link can lead to another
};

/// The paths of datasets that were not opened, and of links to other files or to nothing; nearest to the root first.
/// In an output, those that granary wrote are left out.
std::vector<std::string> unused_datasets(Node const& file, Usage const& usage, bool is_output);

/// The files that hold values of this one: through links, virtual datasets and external storage.
std::vector<std::string> linked_files(Node const& file);

struct StoredDataset {
  std::string path;
  Index offset;  ///< from the first byte of the file
  Index bytes;
};

/// Those whose values lie in one stretch of the file: at the root, or also in its groups.
std::vector<StoredDataset> contiguous_datasets(Node const& file, bool in_groups);

/// Where HDF5 takes the file to end.
Index end_of(Node const& file);
/// Adds at least so many bytes there, which HDF5 will keep but never use. Returns how many: none if the file keeps a
/// record of its free space, since that moves to the end when the file is closed.
Index add_unused_space(Node const& file, Index bytes);

}  // namespace granary::io::hdf5
