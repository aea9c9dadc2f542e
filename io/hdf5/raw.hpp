// Datasets that can be read without HDF5, and therefore by several threads at once.
#pragma once

#include "io/hdf5/hdf5.hpp"

namespace granary::io::hdf5 {

/// Where a dataset's numbers lie in one stretch, as this machine's own doubles or floats.
struct RawPlace {
  std::string path;
  Index offset;
  Index number_bytes;
};

/// Nothing for a dataset that is stored in any other way.
std::optional<RawPlace> raw_place(Node const& dataset);

}  // namespace granary::io::hdf5
