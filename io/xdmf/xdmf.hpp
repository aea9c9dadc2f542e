// XDMF 2 files, which tell ParaView and VisIt how to read the datasets of an HDF5 file in the same folder.
#pragma once

#include <granary/index.hpp>
#include <span>
#include <string>
#include <vector>

namespace granary::io {

/// out.h5 becomes out.xdmf.
std::string xdmf_path(std::string const& hdf5_path);

/// Whether `grid_xdmf` or `snapshots_xdmf` wrote the file.
bool is_own_xdmf(std::string const& path);

/// Whether one of them wrote it for this HDF5 file.
bool is_xdmf_of(std::string const& path, std::string const& hdf5_path);

/// For datasets of one 2-D or 3-D shape, slowest axis first, on points that are 1 apart.
std::string grid_xdmf(std::string const& hdf5_path, std::vector<Index> const& shape,
                      std::vector<std::string> const& datasets);

/// For /snapshots/position and /snapshots/velocity at the given times, with /mass.
std::string snapshots_xdmf(std::string const& hdf5_path, Index bodies, std::span<double const> times);

}  // namespace granary::io
