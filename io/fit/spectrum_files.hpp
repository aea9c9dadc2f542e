// The formats other than HDF5 that a fit reads.
#pragma once

#include "io/fit/fit_file.hpp"

namespace granary::io {

FitFile read_text_table(std::string const& path, FitFileOptions const& options);
FitFile read_npy_data(std::string const& path, FitFileOptions const& options);
FitFile read_spe_spectrum(std::string const& path, FitFileOptions const& options);
FitFile read_root_histogram(std::string const& path, FitFileOptions const& options);

}  // namespace granary::io
