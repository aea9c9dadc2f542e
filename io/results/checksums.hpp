// The checksums of an output, and how damage is told from an edit.
//
// An output is HDF5's bytes, a table with a CRC-32 for each piece of them, and a mark of 11 zeros. The table lies in
// space that HDF5 counts as part of the file but never uses; the mark lies beyond it. HDF5 ignores the mark when it
// reads, and cuts it off whenever it has had the file open for writing. So while the mark is there, any change is
// damage. The mark is zeros because a dataset that is added later takes its place, and shows it until it is filled.
#pragma once

#include "core/runtime/host/ranks.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::io {

/// One of several processes that share the reading of a file.
struct Part {
  int index = 0;
  int count = 1;
};

/// A piece lies within one dataset at the root of the file, or outside all of them.
struct ChecksumPiece {
  Index offset;
  Index bytes;
  std::uint32_t crc = 0;
  bool is_bulk = false;  ///< part of a large dataset, which has nothing to do with the results
};

/// While the file is being written.
void announce_checksums(hdf5::Node const& file);
/// Collective, once it is closed. The first `readers` ranks share the work. `shown` is the name for messages.
void write_checksums(runtime::Ranks const& ranks, int readers, std::string const& path, std::string const& shown);

/// Without HDF5's help. Nothing unless the file ends in a whole table and the mark.
std::optional<std::vector<ChecksumPiece>> checksums_of_untouched(std::string const& path);
/// Throws InputError if one of this part's pieces does not match.
void require_intact(std::string const& path, std::vector<ChecksumPiece> const& pieces, Part part);

/// For a file that has no such end: whether it had one and was then edited. Throws InputError if damage took it.
bool was_edited(hdf5::Node const& file, std::string const& path);
/// The datasets at the root of an edited file that lie where they were written, but have other values.
std::vector<std::string> datasets_that_differ(hdf5::Node const& file, std::string const& path);

/// Of any file. The sum over all parts depends on its bytes alone. Where it has checksums, those stand for the bytes.
std::uint64_t fingerprint(std::string const& path, Part part);

}  // namespace granary::io
