// The results of an amplitude fit.
#pragma once

#include "io/amplitude/cfg_file.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::io::amptools {

/// A .fit file, as AmpTools 0.16's FitResults reads it.
std::string fit_results_text(Config const& config, amplitude::Fit const& fit);

/// `initialize` and `parameter` lines, which start another fit where this one ended.
std::string seed_text(amplitude::Model const& model, std::span<double const> values);

/// Square and row-major over the listed parameters.
std::vector<double> listed_covariance(amplitude::Model const& model, minimize::Result const& result);

void write_amplitude_fit(hdf5::Node const& file, Config const& config, amplitude::Run const& run);

}  // namespace granary::io::amptools
