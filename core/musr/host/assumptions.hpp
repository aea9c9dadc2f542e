// Names what a .msr file and its data left open, and what was taken instead.
#pragma once

#include "core/musr/host/spectrum.hpp"

namespace granary::musr {

/// Of t0, backgrounds, errors and dead times. `spectra` has an entry for each RUN block.
std::vector<std::string> assumption_warnings(Setup const& setup, std::vector<Spectrum> const& spectra);

/// Of the good bins of blocks without a `data` line, where those bear on the points that are fitted.
std::vector<std::string> good_bin_warnings(Setup const& setup, std::vector<Spectrum> const& spectra,
                                           std::vector<Selection> const& selections);

}  // namespace granary::musr
