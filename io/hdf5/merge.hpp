// Writing new contents into an older file, with the least change to all else in it.
#pragma once

#include "io/hdf5/contents.hpp"

namespace granary::io::hdf5 {

/// What tells the parts of an older file that may be overwritten from those that must be kept.
struct Origin {
  Usage usage;             ///< of the file as an input
  int format_version = 0;  ///< 0 unless granary wrote it
  /// Groups of an output that describe one run, and go as a whole when there is a new one.
  std::set<std::string> run_records = {};
};

/// Whether the file holds nothing but bare datasets that were read, and what granary wrote. Then `Node::adopt` keeps
/// all that there is to keep.
bool is_plain(Node const& file, Origin const& origin);

/// Throws InputError if `merge` would fail on the file.
void require_mergeable(Node const& file);

/// Gives `older` all the groups, datasets and attributes of `fresh`. Its datasets are overwritten in place, so that
/// their attributes, their compression, and links and references to them stay. What stands in the way but was not
/// read is moved to the group /replaced. Returns a phrase for each such surprise.
std::vector<std::string> merge(Node const& fresh, Node const& older, Origin const& origin);

}  // namespace granary::io::hdf5
