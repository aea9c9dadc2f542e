// References to objects and to regions, in any dataset or attribute of a file. Dimension scales are made of them.
#pragma once

#include <set>

#include "io/hdf5/hdf5.hpp"

namespace granary::io::hdf5 {

/// The addresses of the objects that something refers to. Throws if not all references can be read and rewritten.
std::set<std::uint64_t> referenced_objects(Node const& file);

/// Makes all references to one dataset refer to another of the same shape.
void redirect_references(Node const& file, Node const& from, Node const& to);

}  // namespace granary::io::hdf5
