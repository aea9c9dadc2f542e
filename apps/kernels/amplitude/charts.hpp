// What the report draws of amplitude fits.
#pragma once

#include "apps/kernels/amplitude/bin_table.hpp"
#include "apps/report/page.hpp"
#include "io/hdf5/hdf5.hpp"

namespace granary::app::report {

void add_projections(Page& page, io::hdf5::Node const& projections);
/// Of each wave, or of each amplitude in an answer without waves.
void add_intensities(Page& page, Json const& answer);
/// How often random starts ended in each minimum.
void add_minima(Page& page, Json const& minima);
void add_scan_profile(Page& page, Json const& scan);
/// Each wave's intensity against the bin.
void add_waves_by_bin(Page& page, BinTable const& table);

}  // namespace granary::app::report
